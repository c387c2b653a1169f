#include "subnetworks/training/frozen_layers.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "table/encode/encoder.h"

namespace accrete {

absl::StatusOr<FrozenLayers> FrozenLayers::Of(std::span<const Elder> elders,
                                              const v1::Schema& schema, bool drop_out) {
  FrozenLayers frozen;
  frozen.drop_out_ = drop_out;
  for (const Elder& elder : elders) {
    ASSIGN_OR_RETURN(const FoldModel model, UnpackFoldModel(elder.model));
    if (!std::holds_alternative<Net>(model.family)) continue;
    ASSIGN_OR_RETURN(SoundNet sound, SoundNet::Of(model, schema));
    frozen.sources_.push_back(Source::Of(elder.name, std::move(sound)));
  }
  return frozen;
}

FrozenLayers::Source FrozenLayers::Source::Of(std::string name, SoundNet sound) {
  Source source{std::move(name), std::move(sound.net), std::move(sound.parameters)};
  for (int first = 0; v1::Feature & feature : sound.features) {
    const int width = Encoder(feature).width();
    source.features[first] = std::move(feature);
    first += width;
  }
  return source;
}

void FrozenLayers::AddFeaturizer(SoundNet featurizer, const v1::Schema& schema) {
  for (const int column : featurizer.ColumnsIn(schema))
    featurized_columns_.push_back(schema.columns(column).name());
  featurizer_ = Source::Of("featurizer", std::move(featurizer));
  featurizer_->is_featurizer = true;
}

std::string FrozenLayers::CopyFeaturizer(v1::Graph& graph, FeatureList& features) {
  return CopyLayer(*featurizer_, featurizer_->net.graph.outputs(0).layer(), graph, features);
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
  if (!layer.is_frozen() || source.is_featurizer)
    layer.set_name(absl::StrCat(source.name, "/", name));
  const Slice parameters = source.parameters[original - layers.begin()];
  if (!copied_.emplace(layer.name(), parameters.Of(source.net.parameters.As<float>())).second)
    return layer.name();

  if (!source.is_featurizer) layer.set_is_frozen(true);
  for (std::string& input : *layer.mutable_inputs())
    input = CopyLayer(source, input, graph, features);
  const bool drops_out = drop_out_ || !layer.is_frozen();
  if (layer.has_dense() && !drops_out) layer.mutable_dense()->clear_dropout();
  if (layer.has_activation() && !drops_out) layer.mutable_activation()->clear_dropout();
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
