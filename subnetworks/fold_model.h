#ifndef ACCRETE_SUBNETWORKS_FOLD_MODEL_H_
#define ACCRETE_SUBNETWORKS_FOLD_MODEL_H_

#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/subnetwork.pb.h"
#include "base/blob.h"
#include "subnetworks/forest/forest.h"

namespace accrete {

struct Net {
  v1::Graph graph;
  Blob parameters;  // Floats, layer by layer in the graph's order.
};

// A builder trained on one fold: everything needed to turn columns into logits.
struct FoldModel {
  std::vector<Blob> features;  // Each a serialised Feature.
  std::variant<Net, Forest> family;
  v1::Link link;
};

Blob PackFoldModel(const FoldModel& model);

// The model's arrays share the bytes of `packed`. Their contents are not checked.
// InvalidArgument: it is not a packed model.
absl::StatusOr<FoldModel> UnpackFoldModel(const Blob& packed);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_FOLD_MODEL_H_
