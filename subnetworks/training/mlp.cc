#include "subnetworks/training/mlp.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/text.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/net/layers.h"
#include "subnetworks/training/convolutions.h"
#include "subnetworks/training/graph_parts.h"
#include "table/tensor.h"

namespace accrete {
namespace {

using Names = std::vector<std::string>;

// Gives the layer that joins them, if there are any.
Names AddColumns(v1::Graph& graph, const v1::NetRecipe& recipe, const NetInputs& inputs) {
  Names branches;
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
  if (branches.empty()) return {};
  if (branches.size() > 1) AddLayer(graph, "inputs", branches).mutable_concat();
  if (recipe.input_scale() > 0)
    Stack(graph, "scale").mutable_scale()->set_haste(recipe.input_scale());
  return {Newest(graph)};
}

bool IsNextStep(const HeadPart& part) { return part.head.kind() == v1::Head::NEXT_STEP; }

// What a perceptron has made of its tensors.
struct Branches {
  Names summaries;                           // For its hidden layers.
  std::map<std::string, std::string> steps;  // By column, for next-step heads.
};

Branches AddTensors(v1::Graph& graph, const v1::NetRecipe& recipe, const NetInputs& inputs,
                    const std::vector<HeadPart>& heads) {
  const bool has_other_heads = !std::ranges::all_of(heads, IsNextStep);
  Branches branches;
  for (int place = 0; const NetInputs::Tensor& tensor : inputs.tensors) {
    const std::string prefix =
        inputs.tensors.size() == 1 ? "" : absl::StrCat("tensor_", place++, "_");
    const bool is_foretold = std::ranges::any_of(heads, [&](const HeadPart& part) {
      return IsNextStep(part) && part.head.tensor().name() == tensor.column;
    });
    if (!is_foretold && !has_other_heads) continue;
    AddInput(graph, prefix + "cells", tensor);
    if (is_foretold) {
      StackCausalStages(recipe.convolutions(), prefix, graph);
      if (tensor.keeps_steps_apart) branches.steps[tensor.column] = Newest(graph);
      if (has_other_heads) StackSummary(prefix, graph);
    } else if (recipe.has_convolutions()) {
      StackStages(recipe.convolutions(), tensor.grid, prefix, graph);
    }
    branches.summaries.push_back(Newest(graph));
  }
  return branches;
}

v1::DenseLayer& StackDense(v1::Graph& graph, const std::string& name, int units,
                           v1::DenseLayer::Initializer initializer) {
  v1::DenseLayer& dense = *Stack(graph, name).mutable_dense();
  dense.set_units(units);
  dense.set_initializer(initializer);
  return dense;
}

void StackHidden(v1::Graph& graph, const v1::NetRecipe& recipe, FrozenLayers& frozen,
                 FeatureList& features) {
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
    Names seen = frozen.Copy(absl::StrCat("dense_", depth), graph, features);
    seen.push_back(own);
    if (seen.size() > 1) AddLayer(graph, absl::StrCat("connected_", depth), seen).mutable_concat();
  }
}

// A next-step head reads only its own column's causal branch, so each head has its own layer.
absl::Status AddOutputsByHead(v1::Graph& graph, const std::vector<HeadPart>& heads,
                              const Branches& branches) {
  const std::string hidden = Newest(graph);
  Names outputs;
  for (const auto& [head, labels, logits] : heads) {
    const std::string name = heads.size() == 1 ? "logits" : absl::StrCat("logits_", outputs.size());
    if (head.kind() != v1::Head::NEXT_STEP) {
      StackDense(graph, name, static_cast<int>(logits.size), v1::DenseLayer::ZEROS);
      graph.mutable_layers()->rbegin()->set_inputs(0, hidden);
    } else if (const auto steps = branches.steps.find(head.tensor().name());
               steps != branches.steps.end()) {
      StackConvolution(graph, name, 2 * GridOf(head.tensor()).channels(), 1)
          .set_initializer(v1::DenseLayer::ZEROS);
      graph.mutable_layers()->rbegin()->set_inputs(0, steps->second);
    } else {
      return BadInput("the head ", Quote(head.name()), " needs the net to read ",
                      Quote(head.tensor().name()),
                      " step by step; give it no featurizer, and no processors but `cast`, `scale` "
                      "and `standardize` over the column");
    }
    outputs.push_back(name);
  }
  if (outputs.size() > 1) AddLayer(graph, "logits", outputs).mutable_concat();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Graph> BuildMlp(const v1::NetRecipe& recipe, NetInputs& inputs,
                                   const v1::Head& head, FrozenLayers& frozen) {
  const std::vector<HeadPart> heads = PartsOf(head);
  v1::Graph graph;
  const Branches branches = AddTensors(graph, recipe, inputs, heads);
  if (!std::ranges::all_of(heads, IsNextStep)) {
    Names all = Joined<std::string>(branches.summaries, AddColumns(graph, recipe, inputs));
    if (frozen.has_featurizer()) all.push_back(frozen.CopyFeaturizer(graph, inputs.features));
    if (all.size() > 1) AddLayer(graph, "branches", all).mutable_concat();
    StackHidden(graph, recipe, frozen, inputs.features);
  }
  if (graph.layers().empty())
    return BadInput("the net reads no column that a next-step head needs; add it to `columns`");
  if (std::ranges::any_of(heads, IsNextStep)) {
    RETURN_IF_ERROR(AddOutputsByHead(graph, heads, branches));
  } else {
    StackDense(graph, "logits", LogitWidth(head), v1::DenseLayer::ZEROS);
  }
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
