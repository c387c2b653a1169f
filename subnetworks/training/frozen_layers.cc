#include "subnetworks/training/frozen_layers.h"

#include <algorithm>
#include <utility>

#include "base/status.h"

namespace accrete {

absl::StatusOr<FrozenLayers> FrozenLayers::Of(std::span<const Elder> elders, bool drop_out) {
  FrozenLayers frozen;
  frozen.drop_out_ = drop_out;
  for (const Elder& elder : elders) {
    ASSIGN_OR_RETURN(FoldModel model, UnpackFoldModel(elder.model));
    if (!std::holds_alternative<Net>(model.family)) continue;
    Source source{elder.name, std::get<Net>(std::move(model.family))};
    int width = 0;
    for (const Blob& packed : model.features) {
      v1::Feature& feature = source.features[width];
      feature.ParseFromString(std::string(packed.bytes()));
      width += Encoder(feature).width();
    }
    ASSIGN_OR_RETURN(const Plan plan, Plan::Compile(source.net.graph, {width, /*batch_size=*/1}));
    for (int layer = 0; layer < source.net.graph.layers_size(); ++layer)
      source.parameters.push_back(plan.ParametersOf(layer));
    frozen.sources_.push_back(std::move(source));
  }
  return frozen;
}

std::vector<std::string> FrozenLayers::Copy(const std::string& layer, v1::Graph& graph,
                                            FeatureList& features) {
  std::vector<std::string> names;
  for (const Source& source : sources_) {
    if (std::ranges::count(source.net.graph.layers(), layer, &v1::Layer::name) > 0)
      names.push_back(CopyLayer(source, layer, graph, features));
  }
  return names;
}

std::string FrozenLayers::CopyLayer(const Source& source, const std::string& name, v1::Graph& graph,
                                    FeatureList& features) {
  const auto& layers = source.net.graph.layers();
  const auto original = std::ranges::find(layers, name, &v1::Layer::name);
  v1::Layer layer = *original;
  if (!layer.is_frozen()) layer.set_name(absl::StrCat(source.name, "/", name));
  const Slice parameters = source.parameters[original - layers.begin()];
  if (!copied_.emplace(layer.name(), parameters.Of(source.net.parameters.As<float>())).second)
    return layer.name();

  layer.set_is_frozen(true);
  for (std::string& input : *layer.mutable_inputs())
    input = CopyLayer(source, input, graph, features);
  if (layer.has_dense() && !drop_out_) layer.mutable_dense()->clear_dropout();
  if (layer.has_activation() && !drop_out_) layer.mutable_activation()->clear_dropout();
  if (layer.has_input()) {
    const int first = layer.input().first();
    layer.mutable_input()->set_first(features.width());
    std::for_each(source.features.lower_bound(first),
                  source.features.lower_bound(first + layer.input().width()),
                  [&](const auto& entry) { features.Add(entry.second); });
  }
  return (*graph.add_layers() = std::move(layer)).name();
}

void FrozenLayers::PasteParameters(const v1::Graph& graph, Plan& plan) const {
  for (int layer = 0; layer < graph.layers_size(); ++layer) {
    if (const auto found = copied_.find(graph.layers(layer).name()); found != copied_.end())
      std::ranges::copy(found->second, plan.ParametersOf(layer).Of(plan.parameters()).begin());
  }
}

}  // namespace accrete
