#include "subnetworks/training/frozen_layers.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "table/encode/shared_features.h"

namespace accrete {

absl::StatusOr<FrozenLayers> FrozenLayers::Of(std::span<const Elder> elders, bool drop_out) {
  FrozenLayers frozen;
  frozen.drop_out_ = drop_out;
  for (const Elder& elder : elders) {
    ASSIGN_OR_RETURN(FoldModel model, UnpackFoldModel(elder.model));
    if (!std::holds_alternative<Net>(model.family)) continue;
    ASSIGN_OR_RETURN(frozen.sources_.emplace_back(), Open(elder.name, std::move(model)));
  }
  return frozen;
}

absl::StatusOr<FrozenLayers::Source> FrozenLayers::Open(const std::string& name, FoldModel model) {
  Source source{name, std::get<Net>(std::move(model.family))};
  int width = 0;
  for (const Blob& packed : model.features) {
    v1::Feature& feature = source.features[width];
    feature.ParseFromString(std::string(packed.bytes()));
    width += Encoder(feature).width();
  }
  ASSIGN_OR_RETURN(const Plan plan, Plan::Compile(source.net.graph, {width, /*batch_size=*/1}));
  if (plan.parameter_count() != source.net.parameters.As<float>().size())
    return BadInput("the net's graph does not match its parameters");
  for (int layer = 0; layer < source.net.graph.layers_size(); ++layer)
    source.parameters.push_back(plan.ParametersOf(layer));
  return source;
}

absl::Status FrozenLayers::AddFeaturizer(const Blob& packed, const v1::Schema& schema) {
  ASSIGN_OR_RETURN(FoldModel model, UnpackFoldModel(packed));
  RETURN_IF_ERROR(SharedFeatures(schema).Add(model.features).status());
  if (!std::holds_alternative<Net>(model.family)) return BadInput("it is no net");
  ASSIGN_OR_RETURN(Source source, Open("featurizer", std::move(model)));
  source.is_featurizer = true;
  const std::vector<Field> fields = FieldsOf(schema);
  for (const auto& [place, feature] : source.features) {
    for (const int field : SourceFields(feature))
      featurized_columns_.push_back(schema.columns(fields[field].column).name());
  }
  featurizer_ = std::move(source);
  return absl::OkStatus();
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
