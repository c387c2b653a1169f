#include "subnetworks/training/described_net.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/spec/layer_order.h"
#include "subnetworks/training/mlp.h"

namespace accrete {
namespace {

using Names = std::vector<std::string>;

v1::Layer LayerOf(const std::string& name, const Names& inputs) {
  v1::Layer layer;
  layer.set_name(name);
  layer.mutable_inputs()->Assign(inputs.begin(), inputs.end());
  return layer;
}

// For each head, in their order.
absl::StatusOr<Names> FindOutputs(const v1::NetRecipe& recipe, const std::vector<HeadPart>& parts) {
  Names heads(parts.size());
  std::ranges::transform(parts, heads.begin(), [](const HeadPart& one) { return one.head.name(); });
  Names layers(parts.size());
  for (const v1::OutputSpec& output : OutputsOf(recipe)) {
    if (!output.has_name() && heads.size() > 1) break;
    const auto head = output.has_name() ? std::ranges::find(heads, output.name()) : heads.begin();
    if (head == heads.end()) {
      return BadInput("outputs: there is no head ", Quote(output.name()), "; the nearest are ",
                      NearestNames(output.name(), heads));
    }
    if (std::ranges::count(layers, output.layer()) > 0)
      return BadInput("outputs: ", Quote(output.layer()),
                      " is named twice; give each head its own layer");
    if (!std::exchange(layers[head - heads.begin()], output.layer()).empty())
      return BadInput("outputs: the head ", Quote(*head), " has two; keep one");
  }
  const auto missing = std::ranges::find(layers, "");
  if (missing == layers.end()) return layers;
  return BadInput("outputs: the head ", Quote(heads[missing - layers.begin()]),
                  " has none; map each head's name to a layer");
}

// Layers of its own making have a '.' in their names, which a spec's cannot.
class Builder {
 public:
  Builder(const v1::NetRecipe& recipe, const InputMaker& make_inputs, FrozenLayers& frozen,
          FeatureList& features)
      : recipe_(recipe), make_inputs_(make_inputs), frozen_(frozen), features_(features) {}

  absl::StatusOr<v1::Graph> Build(const v1::Head& head) && {
    const std::vector<HeadPart> parts = PartsOf(head);
    ASSIGN_OR_RETURN(const Names outputs, FindOutputs(recipe_, parts));
    for (size_t h = 0; h < parts.size(); ++h)
      logits_[outputs[h]] = static_cast<int>(parts[h].logits.size);
    ASSIGN_OR_RETURN(const std::vector<int> order, OrderLayers(recipe_));
    for (const int place : order)
      RETURN_IF_ERROR(At(PlaceOfLayer(recipe_, place), Add(recipe_.layers(place))));
    for (size_t h = 0; h < parts.size(); ++h) RETURN_IF_ERROR(AddOutput(parts[h], outputs[h]));
    return std::move(graph_);
  }

 private:
  absl::Status AddOutput(const HeadPart& part, const std::string& layer) {
    if (unfixed_.contains(layer) || std::cmp_not_equal(widths_[layer], part.logits.size)) {
      return BadInput("outputs: the head ", Quote(part.head.name()), " has ",
                      Count(part.logits.size, "logit"), ", but the layer ", Quote(layer), " gives ",
                      unfixed_.contains(layer) ? "a changing number" : absl::StrCat(widths_[layer]),
                      "; end in a `dense` layer without `units`");
    }
    v1::Graph::Output& output = *graph_.add_outputs();
    output.set_head(part.head.name());
    output.set_layer(layer);
    return absl::OkStatus();
  }

  absl::Status Add(const v1::LayerSpec& spec) {
    if (spec.has_input()) return AddInput(spec);
    if (spec.has_frozen()) return AddFrozen(spec);
    Names inputs;
    for (const std::string& input : spec.inputs()) {
      if (widths_.contains(input)) inputs.push_back(input);
      if (unfixed_.contains(input) && !spec.has_dense()) unfixed_.insert(spec.name());
    }
    if (inputs.empty()) {
      return BadInput(
          "it reads only frozen layers, of which there may be none; give it another input too");
    }
    if (spec.has_concat()) return Join(spec.name(), inputs);
    if (spec.has_add()) return AddSum(spec.name(), inputs);
    if (inputs.size() > 1) {
      RETURN_IF_ERROR(Join(spec.name() + ".inputs", inputs));
      inputs = {spec.name() + ".inputs"};
    }
    ASSIGN_OR_RETURN(v1::Layer layer, Translate(spec, LayerOf(spec.name(), inputs)));
    return Append(std::move(layer));
  }

  absl::StatusOr<v1::Layer> Translate(const v1::LayerSpec& spec, v1::Layer layer) {
    if (spec.has_activation())
      layer.mutable_activation()->set_function(spec.activation().function());
    if (spec.has_dropout()) layer.mutable_activation()->set_dropout(spec.dropout().rate());
    if (spec.has_batch_norm()) layer.mutable_batch_norm()->set_epsilon(spec.batch_norm().epsilon());
    if (spec.has_layer_norm()) layer.mutable_layer_norm()->set_epsilon(spec.layer_norm().epsilon());
    if (spec.has_periodic()) *layer.mutable_periodic() = ToLayer(spec.periodic());
    if (!spec.has_dense()) return layer;

    const v1::LayerSpec::Dense& options = spec.dense();
    if (!options.has_units() && !logits_.contains(spec.name()))
      return BadInput("it needs `units`, as it is no output");
    v1::DenseLayer& dense = *layer.mutable_dense();
    dense.set_units(options.has_units() ? options.units() : logits_[spec.name()]);
    dense.set_activation(options.activation());
    dense.set_dropout(options.dropout());
    dense.set_initializer(options.initializer());
    dense.set_l1(options.l1());
    dense.set_l2(options.l2());
    return layer;
  }

  absl::Status AddSum(const std::string& name, const Names& inputs) {
    if (unfixed_.contains(name)) {
      return BadInput(
          "the width of a text or of frozen layers can change, so they cannot be added; put a "
          "`dense` layer in between");
    }
    for (const std::string& input : inputs) {
      if (widths_[input] == widths_[inputs.front()]) continue;
      return BadInput("it adds ", Quote(inputs.front()), " of width ", widths_[inputs.front()],
                      " and ", Quote(input), " of width ", widths_[input], "; make them equal");
    }
    v1::Layer layer = LayerOf(name, inputs);
    layer.mutable_add();
    return Append(std::move(layer));
  }

  absl::Status AddInput(const v1::LayerSpec& spec) {
    const auto& columns = spec.input().columns();
    ASSIGN_OR_RETURN(const NetInputs inputs,
                     make_inputs_({.max_one_hot = recipe_.max_one_hot(),
                                   .ranks = recipe_.ranks(),
                                   .raw = recipe_.raw(),
                                   .columns = {columns.begin(), columns.end()}}));
    if (inputs.has_text) unfixed_.insert(spec.name());
    const int first = features_.width();
    const int plain = inputs.numbers + inputs.flags;
    features_.Append(inputs.features);
    if (inputs.code_sizes.empty()) return AddRun(spec.name(), first, plain);

    Names parts = {spec.name() + ".embedding"};
    RETURN_IF_ERROR(
        AddRun(spec.name() + ".codes", first + plain, static_cast<int>(inputs.code_sizes.size())));
    v1::Layer layer = LayerOf(parts.front(), {spec.name() + ".codes"});
    layer.mutable_embedding()->mutable_sizes()->Assign(inputs.code_sizes.begin(),
                                                       inputs.code_sizes.end());
    layer.mutable_embedding()->set_width(recipe_.embedding_width());
    RETURN_IF_ERROR(Append(std::move(layer)));
    if (plain > 0)
      RETURN_IF_ERROR(AddRun(parts.emplace_back(spec.name() + ".values"), first, plain));
    return Join(spec.name(), parts);
  }

  absl::Status AddRun(const std::string& name, int first, int width) {
    v1::Layer layer = LayerOf(name, {});
    layer.mutable_input()->set_first(first);
    layer.mutable_input()->set_width(width);
    return Append(std::move(layer));
  }

  absl::Status AddFrozen(const v1::LayerSpec& spec) {
    unfixed_.insert(spec.name());
    int next = graph_.layers_size();
    const Names copies = frozen_.Copy(spec.frozen().layer(), graph_, features_);
    for (; next < graph_.layers_size(); ++next) RETURN_IF_ERROR(Measure(graph_.layers(next)));
    return copies.empty() ? absl::OkStatus() : Join(spec.name(), copies);
  }

  absl::Status Join(const std::string& name, const Names& inputs) {
    v1::Layer layer = LayerOf(name, inputs);
    layer.mutable_concat();
    return Append(std::move(layer));
  }

  absl::Status Append(v1::Layer layer) { return Measure(*graph_.add_layers() = std::move(layer)); }

  absl::Status Measure(const v1::Layer& layer) {
    std::vector<int> widths;
    for (const std::string& input : layer.inputs()) widths.push_back(widths_[input]);
    ASSIGN_OR_RETURN(const std::unique_ptr<Layer> made, MakeLayer(layer, widths));
    widths_[layer.name()] = static_cast<int>(made->sizes().width);
    parameters_ += made->sizes().parameters;
    if (parameters_ <= Plan::kMostParameters) return absl::OkStatus();
    return BadInput("the net has over ", Plan::kMostParameters, " parameters; make it smaller");
  }

  const v1::NetRecipe& recipe_;
  const InputMaker& make_inputs_;
  FrozenLayers& frozen_;
  FeatureList& features_;
  v1::Graph graph_;
  std::map<std::string, int> logits_;  // By output layer.
  std::map<std::string, int>
      widths_;                     // Of the layers so far. An empty frozen one is not among them.
  std::set<std::string> unfixed_;  // Their width differs between folds or iterations.
  int64_t parameters_ = 0;
};

}  // namespace

absl::StatusOr<v1::Graph> BuildDescribedNet(const v1::NetRecipe& recipe, const v1::Head& head,
                                            const InputMaker& make_inputs, FrozenLayers& frozen,
                                            FeatureList& features) {
  return Builder(recipe, make_inputs, frozen, features).Build(head);
}

}  // namespace accrete
