#ifndef ACCRETE_ENSEMBLE_MODEL_NET_CUT_H_
#define ACCRETE_ENSEMBLE_MODEL_NET_CUT_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/table.pb.h"
#include "subnetworks/fold_model.h"
#include "table/heads.h"

namespace accrete {

// A net whose graph, parameters and features are known to fit each other.
struct SoundNet {
  // InvalidArgument: they do not, or the features do not fit the schema.
  static absl::StatusOr<SoundNet> Of(const FoldModel& model, const v1::Schema& schema);

  Net net;
  std::vector<v1::Feature> features;
  // Both by layer.
  std::vector<Slice> parameters;
  std::vector<int> widths;
};

// Whether the graph has this layer, and a dense layer or a convolution leads to it or is it.
bool HasLearned(const v1::Graph& graph, const std::string& layer);

// What the last dense layer or convolution on the way to the first output reads. Empty if there is
// none.
std::string LayerUnderOutput(const v1::Graph& graph);

// What the first dense layer that a convolution leads to reads. Empty if there is none.
std::string LayerAfterConvolutions(const v1::Graph& graph);

// Only the layers, parameters and features that `layer` needs, which is one of the net's and
// becomes the only output.
SoundNet CutNet(const SoundNet& whole, const std::string& layer);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MODEL_NET_CUT_H_
