#include "subnetworks/net/causality.h"

#include <algorithm>
#include <set>

namespace accrete {
namespace {

// Whether it makes a causal sequence of causal ones.
bool KeepsOrder(const v1::Layer& layer) {
  switch (layer.kind_case()) {
    case v1::Layer::kInput:
      return layer.input().grid().is_sequence();
    case v1::Layer::kConvolution: {
      const v1::ConvolutionLayer& options = layer.convolution();
      return options.stride() == 1 &&
             (options.size() == 1 || options.padding() == v1::ConvolutionLayer::CAUSAL);
    }
    case v1::Layer::kPool:
      return layer.pool().size() == 1;
    case v1::Layer::kActivation:
    case v1::Layer::kAdd:
    case v1::Layer::kBatchNorm:
    case v1::Layer::kGate:
    case v1::Layer::kLayerNorm:
      return true;
    default:
      return false;
  }
}

}  // namespace

bool IsCausal(const v1::Graph& graph, const std::string& layer) {
  std::set<std::string> causal;
  const auto is_causal = [&](const std::string& name) { return causal.contains(name); };
  for (const v1::Layer& each : graph.layers()) {
    if (KeepsOrder(each) && std::ranges::all_of(each.inputs(), is_causal))
      causal.insert(each.name());
  }
  return is_causal(layer);
}

}  // namespace accrete
