#include "subnetworks/training/mlp.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "subnetworks/heads/head.h"

namespace accrete {
namespace {

v1::Layer& AddLayer(v1::Graph& graph, const std::string& name,
                    const std::vector<std::string>& inputs) {
  v1::Layer& layer = *graph.add_layers();
  layer.set_name(name);
  layer.mutable_inputs()->Assign(inputs.begin(), inputs.end());
  return layer;
}

std::string Newest(const v1::Graph& graph) { return graph.layers().rbegin()->name(); }

v1::Layer& Stack(v1::Graph& graph, const std::string& name) {
  return AddLayer(graph, name, {Newest(graph)});
}

void AddInput(v1::Graph& graph, const std::string& name, int first, int width) {
  v1::InputLayer& input = *AddLayer(graph, name, {}).mutable_input();
  input.set_first(first);
  input.set_width(width);
}

void AddInputs(v1::Graph& graph, const v1::NetRecipe& recipe, const NetInputs& inputs) {
  std::vector<std::string> branches;
  const int plain = inputs.numbers + inputs.flags;
  if (plain > 0) {
    AddInput(graph, "values", 0, plain);
    branches.push_back(Newest(graph));
  }
  if (recipe.has_periodic() && inputs.numbers > 0) {
    AddInput(graph, "numbers", 0, inputs.numbers);
    *Stack(graph, "periodic").mutable_periodic() = ToLayer(recipe.periodic());
    branches.push_back(Newest(graph));
  }
  if (!inputs.code_sizes.empty()) {
    AddInput(graph, "codes", plain, static_cast<int>(inputs.code_sizes.size()));
    v1::EmbeddingLayer& embedding = *Stack(graph, "embedding").mutable_embedding();
    embedding.mutable_sizes()->Assign(inputs.code_sizes.begin(), inputs.code_sizes.end());
    embedding.set_width(recipe.embedding_width());
    branches.push_back(Newest(graph));
  }
  if (branches.size() > 1) AddLayer(graph, "inputs", branches).mutable_concat();
  if (recipe.input_scale() > 0)
    Stack(graph, "scale").mutable_scale()->set_haste(recipe.input_scale());
}

v1::DenseLayer& StackDense(v1::Graph& graph, const std::string& name, int units,
                           v1::DenseLayer::Initializer initializer) {
  v1::DenseLayer& dense = *Stack(graph, name).mutable_dense();
  dense.set_units(units);
  dense.set_initializer(initializer);
  return dense;
}

}  // namespace

v1::Graph BuildMlp(const v1::NetRecipe& recipe, NetInputs& inputs, const v1::Head& head,
                   FrozenLayers& frozen) {
  v1::Graph graph;
  AddInputs(graph, recipe, inputs);
  std::string own;  // The latest hidden values, without those of other nets.
  for (int depth = 0; depth < recipe.hidden_size(); ++depth) {
    v1::DenseLayer& dense = StackDense(graph, absl::StrCat("dense_", depth), recipe.hidden(depth),
                                       recipe.initializer());
    dense.set_activation(recipe.activation());
    dense.set_dropout(recipe.dropout());
    if (recipe.residual() && depth > 0 && recipe.hidden(depth) == recipe.hidden(depth - 1)) {
      AddLayer(graph, absl::StrCat("residual_", depth), {own, Newest(graph)}).mutable_add();
    }
    own = Newest(graph);
    if (!recipe.connections()) continue;
    std::vector<std::string> seen =
        frozen.Copy(absl::StrCat("dense_", depth), graph, inputs.features);
    seen.push_back(own);
    if (seen.size() > 1) AddLayer(graph, absl::StrCat("connected_", depth), seen).mutable_concat();
  }
  StackDense(graph, "logits", LogitWidth(head), v1::DenseLayer::ZEROS);
  v1::Graph::Output& output = *graph.add_outputs();
  output.set_head(head.name());
  output.set_layer(Newest(graph));
  return graph;
}

// A spec cannot spell these names, so no later net can read these layers as frozen ones.
void AddMonotonePath(const FeatureList& ramps, const v1::Head& head, v1::Graph& graph,
                     FeatureList& features) {
  const std::string free = graph.layers().empty() ? "" : Newest(graph);
  AddInput(graph, ".ramps", features.width(), ramps.width());
  features.Append(ramps);
  StackDense(graph, ".monotone", LogitWidth(head), v1::DenseLayer::ZEROS).set_is_increasing(true);
  if (!free.empty()) AddLayer(graph, ".sum", {free, Newest(graph)}).mutable_add();
  graph.clear_outputs();
  v1::Graph::Output& output = *graph.add_outputs();
  output.set_head(head.name());
  output.set_layer(Newest(graph));
}

v1::PeriodicLayer ToLayer(const v1::PeriodicSpec& spec) {
  v1::PeriodicLayer periodic;
  periodic.set_frequencies(spec.frequencies());
  periodic.set_width(spec.width());
  periodic.set_sigma(spec.sigma());
  return periodic;
}

}  // namespace accrete
