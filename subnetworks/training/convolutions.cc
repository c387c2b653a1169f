#include "subnetworks/training/convolutions.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "subnetworks/net/layers.h"
#include "subnetworks/training/graph_parts.h"

namespace accrete {

void StackStages(const v1::ConvolutionsSpec& spec, v1::Grid grid, const std::string& prefix,
                 v1::Graph& graph) {
  for (int stage = 0; stage < spec.filters_size() && !IsPlain(grid); ++stage) {
    const int depth = stage == 0 ? 1 : spec.depth();
    for (int place = 0; place < depth; ++place) {
      const std::string suffix = absl::StrCat("_", stage, "_", place);
      StackConvolution(graph, absl::StrCat(prefix, "convolution", suffix), spec.filters(stage),
                       spec.size());
      StackBatchNorm(graph, absl::StrCat(prefix, "norm", suffix));
      StackRelu(graph, absl::StrCat(prefix, "relu", suffix));
    }
    Stack(graph, absl::StrCat(prefix, "stage_", stage)).mutable_pool()->set_size(spec.pool());
    grid.set_height((grid.height() + spec.pool() - 1) / spec.pool());
    grid.set_width((grid.width() + spec.pool() - 1) / spec.pool());
  }
  if (spec.ending() == v1::ConvolutionsSpec::POOL && !IsPlain(grid)) StackSummary(prefix, graph);
}

void StackCausalStages(const v1::ConvolutionsSpec& spec, const std::string& prefix,
                       v1::Graph& graph) {
  constexpr int kMostDoublings = 16;
  for (int stage = 0; stage < spec.filters_size(); ++stage) {
    const std::string before = Newest(graph);
    v1::ConvolutionLayer& convolution = StackConvolution(
        graph, absl::StrCat(prefix, "convolution_", stage), 2 * spec.filters(stage), spec.size());
    convolution.set_padding(v1::ConvolutionLayer::CAUSAL);
    convolution.set_dilation(1 << std::min(stage, kMostDoublings));
    convolution.set_initializer(v1::DenseLayer::GLOROT_UNIFORM);
    const std::string name = absl::StrCat(prefix, "stage_", stage);
    const bool is_residual = stage > 0 && spec.filters(stage) == spec.filters(stage - 1);
    Stack(graph, is_residual ? absl::StrCat(prefix, "gate_", stage) : name).mutable_gate();
    if (is_residual) AddLayer(graph, name, {before, Newest(graph)}).mutable_add();
  }
}

void StackSummary(const std::string& prefix, v1::Graph& graph) {
  const std::string source = Newest(graph);
  AddLayer(graph, prefix + "max", {source}).mutable_pool()->set_kind(v1::PoolLayer::MAX);
  AddLayer(graph, prefix + "mean", {source}).mutable_pool()->set_kind(v1::PoolLayer::MEAN);
  AddLayer(graph, prefix + "summary", {prefix + "max", prefix + "mean"}).mutable_concat();
}

}  // namespace accrete
