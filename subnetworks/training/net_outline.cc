#include "subnetworks/training/net_outline.h"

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
                                   const v1::Head& head) {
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
  ASSIGN_OR_RETURN(NetInputs inputs, outline(InputOptionsOf(recipe)));
  // With only monotone columns, a perceptron is its ramps.
  if (inputs.flags == 0 && inputs.code_sizes.empty() && inputs.tensors.empty()) return NetSize();
  ASSIGN_OR_RETURN(const v1::Graph graph, BuildMlp(recipe, inputs, head, none));
  return MeasureNet(graph);
}

double EstimateBatchMemory(const v1::NetRecipe& recipe, const v1::Schema& schema,
                           const v1::Head& head) {
  // Each value has a gradient, but some layers work in place.
  constexpr double kBytesPerValue = 1.5 * sizeof(float);
  const auto columns = static_cast<double>(kernels::RoundUpToLanes(recipe.batch_size()));
  return kBytesPerValue * columns * OutlineNet(recipe, schema, head).value_or(NetSize()).values;
}

}  // namespace accrete
