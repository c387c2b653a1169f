#include "subnetworks/net/graph_measure.h"

#include <memory>
#include <vector>

#include "base/status.h"
#include "base/text.h"
#include "subnetworks/net/layers.h"

namespace accrete {

absl::StatusOr<GraphMeasure> GraphMeasure::Of(const v1::Graph& graph) {
  GraphMeasure measure;
  for (const v1::Layer& layer : graph.layers())
    RETURN_IF_ERROR(At("layer " + Quote(layer.name()), measure.Add(layer)));
  return measure;
}

absl::Status GraphMeasure::Add(const v1::Layer& layer) {
  std::vector<v1::Grid> inputs;
  for (const std::string& input : layer.inputs()) inputs.push_back(GridAfter(input));
  ASSIGN_OR_RETURN(const std::unique_ptr<Layer> made, MakeLayer(layer, inputs));
  grids_[layer.name()] = made->grid();
  const Layer::Sizes sizes = made->sizes();
  size_.parameters += static_cast<double>(sizes.parameters);
  size_.multiplications += static_cast<double>(sizes.multiplications);
  size_.values += static_cast<double>(sizes.width);
  return absl::OkStatus();
}

v1::Grid GraphMeasure::GridAfter(const std::string& layer) const {
  const auto found = grids_.find(layer);
  return found == grids_.end() ? v1::Grid() : found->second;
}

}  // namespace accrete
