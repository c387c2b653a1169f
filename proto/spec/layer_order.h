#ifndef ACCRETE_PROTO_SPEC_LAYER_ORDER_H_
#define ACCRETE_PROTO_SPEC_LAYER_ORDER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"

namespace accrete {

// The places of a net's layers, each after all that it reads. InvalidArgument, with the layer's
// place: a name is wrong or repeated, a layer lacks a kind or an input, reads one that is not
// there, is in a cycle, or leads to no output.
absl::StatusOr<std::vector<int>> OrderLayers(const v1::NetRecipe& net);

// The net's `outputs`, or else its last layer.
std::vector<v1::OutputSpec> OutputsOf(const v1::NetRecipe& net);

// "layers[2] ('hidden')", for messages.
std::string PlaceOfLayer(const v1::NetRecipe& net, int place);

// Whether it is letters, digits, '_' and '-'.
bool IsPlainName(const std::string& name);

}  // namespace accrete

#endif  // ACCRETE_PROTO_SPEC_LAYER_ORDER_H_
