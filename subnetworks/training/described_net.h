#ifndef ACCRETE_SUBNETWORKS_TRAINING_DESCRIBED_NET_H_
#define ACCRETE_SUBNETWORKS_TRAINING_DESCRIBED_NET_H_

#include <functional>

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"
#include "subnetworks/training/frozen_layers.h"
#include "table/encode/net_inputs.h"

// The nets whose `layers` a spec describes.

namespace accrete {

// Encodes the columns of an input layer.
using InputMaker = std::function<absl::StatusOr<NetInputs>(const NetInputOptions&)>;

// Appends the features that the graph reads to `features`. InvalidArgument, with the place in the
// recipe: widths do not match each other or the heads, a head has no output, or the net is too
// large.
absl::StatusOr<v1::Graph> BuildDescribedNet(const v1::NetRecipe& recipe, const v1::Head& head,
                                            const InputMaker& make_inputs, FrozenLayers& frozen,
                                            FeatureList& features);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_DESCRIBED_NET_H_
