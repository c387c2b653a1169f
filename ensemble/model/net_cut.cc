#include "ensemble/model/net_cut.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "table/encode/encoder.h"

namespace accrete {
namespace {

bool IsProduct(const v1::Layer& layer) { return layer.has_dense() || layer.has_convolution(); }

// Each layer comes after those that it reads, so one pass backwards finds them all.
std::set<std::string> LayersNeeded(const v1::Graph& graph, const std::string& name) {
  std::set<std::string> needed = {name};
  for (int place = graph.layers_size() - 1; place >= 0; --place) {
    const v1::Layer& layer = graph.layers(place);
    if (needed.contains(layer.name())) needed.insert(layer.inputs().begin(), layer.inputs().end());
  }
  return needed;
}

// Keeps the features that the graph's input layers read, and points those at their new places.
std::vector<v1::Feature> KeepFeatures(const std::vector<v1::Feature>& all, v1::Graph& graph) {
  std::vector<v1::InputLayer*> inputs;
  for (v1::Layer& layer : *graph.mutable_layers()) {
    if (layer.has_input()) inputs.push_back(layer.mutable_input());
  }
  std::vector<v1::Feature> kept;
  int first = 0;
  for (const v1::Feature& feature : all) {
    const int width = Encoder(feature).width();
    if (std::ranges::any_of(inputs, [&](const v1::InputLayer* input) {
          return input->first() < first + width && first < input->first() + input->width();
        })) {
      kept.push_back(feature);
      first += width;
      continue;
    }
    for (v1::InputLayer* input : inputs) {
      if (input->first() > first) input->set_first(input->first() - width);
    }
  }
  return kept;
}

}  // namespace

bool HasLearned(const v1::Graph& graph, const std::string& layer) {
  const std::set<std::string> needed = LayersNeeded(graph, layer);
  return std::ranges::any_of(graph.layers(), [&](const v1::Layer& own) {
    return IsProduct(own) && needed.contains(own.name());
  });
}

std::string LayerUnderOutput(const v1::Graph& graph) {
  std::string name = graph.outputs().empty() ? "" : graph.outputs(0).layer();
  for (int place = graph.layers_size() - 1; place >= 0; --place) {
    const v1::Layer& layer = graph.layers(place);
    if (layer.name() != name || layer.inputs().empty()) continue;
    name = layer.inputs(0);
    if (IsProduct(layer)) return name;
  }
  return "";
}

std::string LayerAfterConvolutions(const v1::Graph& graph) {
  std::set<std::string> convolved;
  for (const v1::Layer& layer : graph.layers()) {
    const bool follows = std::ranges::any_of(
        layer.inputs(), [&](const std::string& input) { return convolved.contains(input); });
    if (follows && layer.has_dense()) return layer.inputs(0);
    if (follows || layer.has_convolution()) convolved.insert(layer.name());
  }
  return "";
}

SoundNet CutNet(const SoundNet& whole, const std::string& layer) {
  const std::set<std::string> needed = LayersNeeded(whole.net.graph, layer);
  SoundNet part;
  std::vector<float> parameters;
  for (int place = 0; place < whole.net.graph.layers_size(); ++place) {
    const v1::Layer& original = whole.net.graph.layers(place);
    if (!needed.contains(original.name())) continue;
    *part.net.graph.add_layers() = original;
    const std::span<const float> own = whole.parameters[place].Of(whole.net.parameters.As<float>());
    part.parameters.push_back({parameters.size(), own.size()});
    parameters.insert(parameters.end(), own.begin(), own.end());
    part.widths.push_back(whole.widths[place]);
  }
  part.net.graph.add_outputs()->set_layer(layer);
  part.net.parameters = Blob::Own(std::move(parameters));
  part.features = KeepFeatures(whole.features, part.net.graph);
  return part;
}

}  // namespace accrete
