#include "subnetworks/training/net_outline.h"

#include <algorithm>

#include "base/status.h"
#include "subnetworks/training/described_net.h"
#include "subnetworks/training/mlp.h"

namespace accrete {
namespace {

absl::StatusOr<NetSize> MeasureNet(const v1::Graph& graph) {
  ASSIGN_OR_RETURN(const GraphMeasure measure, GraphMeasure::Of(graph));
  return measure.size();
}

}  // namespace

NetInputOptions InputOptionsOf(const v1::NetRecipe& recipe) {
  return {.max_one_hot = recipe.max_one_hot(),
          .ranks = recipe.ranks(),
          .raw = recipe.raw(),
          .processors = recipe.processors()};
}

absl::StatusOr<NetSize> OutlineNet(const v1::NetRecipe& recipe, const v1::Schema& schema,
                                   const v1::Head& head, const v1::FeaturizerOutline& featurizer) {
  const auto outline = [&](const NetInputOptions& options) -> absl::StatusOr<NetInputs> {
    NetInputs inputs = OutlineNetInputs(schema, head, options);
    RETURN_IF_ERROR(AddTensorInputs(schema, options, inputs));
    return inputs;
  };
  FrozenLayers none;
  FeatureList features;
  if (!recipe.layers().empty()) {
    ASSIGN_OR_RETURN(const v1::Graph graph,
                     BuildDescribedNet(recipe, head, outline, none, features));
    return MeasureNet(graph);
  }
  NetInputOptions options = InputOptionsOf(recipe);
  options.skipped_columns.assign(featurizer.columns().begin(), featurizer.columns().end());
  ASSIGN_OR_RETURN(NetInputs inputs, outline(options));
  inputs.flags += static_cast<int>(std::min<int64_t>(featurizer.width(), Layer::kMostValues));
  // With only monotone columns, a perceptron is its ramps.
  if (inputs.flags == 0 && inputs.code_sizes.empty() && inputs.tensors.empty()) return NetSize();
  ASSIGN_OR_RETURN(const v1::Graph graph, BuildMlp(recipe, inputs, head, none));
  return MeasureNet(graph);
}

}  // namespace accrete
