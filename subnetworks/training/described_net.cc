#include "subnetworks/training/described_net.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/spec/layer_order.h"
#include "subnetworks/net/causality.h"
#include "subnetworks/net/graph_measure.h"
#include "subnetworks/training/graph_parts.h"
#include "subnetworks/training/mlp.h"
#include "subnetworks/training/net_outline.h"
#include "table/tensor.h"

namespace accrete {
namespace {

using Names = std::vector<std::string>;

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
    for (size_t h = 0; h < parts.size(); ++h) heads_[outputs[h]] = &parts[h];
    ASSIGN_OR_RETURN(const std::vector<int> order, OrderLayers(recipe_));
    for (const int place : order) {
      RETURN_IF_ERROR(At(PlaceOfLayer(recipe_, place), Add(recipe_.layers(place))));
      RETURN_IF_ERROR(At(PlaceOfLayer(recipe_, place), MeasureNewLayers()));
    }
    for (size_t h = 0; h < parts.size(); ++h) RETURN_IF_ERROR(AddOutput(parts[h], outputs[h]));
    return std::move(graph_);
  }

 private:
  int64_t WidthOf(const std::string& layer) const { return SizeOf(measure_.GridAfter(layer)); }

  absl::Status AddOutput(const HeadPart& part, const std::string& layer) {
    const bool is_next_step = part.head.kind() == v1::Head::NEXT_STEP;
    if (is_next_step && (!IsCausal(graph_, layer) || mixing_.contains(layer))) {
      return BadInput("outputs: the head ", Quote(part.head.name()),
                      " would see the steps that it is to predict, through ", Quote(layer),
                      "; use convolutions with `padding: causal`, no stride or pool, and no "
                      "processors but `cast`, `scale` and `standardize` over the column");
    }
    if (unfixed_.contains(layer) || std::cmp_not_equal(WidthOf(layer), part.logits.size)) {
      return BadInput("outputs: the head ", Quote(part.head.name()), " has ",
                      Count(part.logits.size, "logit"), ", but the layer ", Quote(layer), " gives ",
                      unfixed_.contains(layer) ? "a changing number" : absl::StrCat(WidthOf(layer)),
                      is_next_step ? "; end in a `convolution` without `filters`"
                                   : "; end in a `dense` layer without `units`");
    }
    v1::Graph::Output& output = *graph_.add_outputs();
    output.set_head(part.head.name());
    output.set_layer(layer);
    return absl::OkStatus();
  }

  absl::Status Add(const v1::LayerSpec& spec) {
    const std::string& name = spec.name();
    if (spec.has_input()) return AddColumns(spec);
    if (spec.has_frozen() || spec.has_featurizer()) {
      AddCopies(spec);
      return absl::OkStatus();
    }
    Names inputs;
    for (const std::string& input : spec.inputs()) {
      if (measure_.Has(input)) inputs.push_back(input);
      if (unfixed_.contains(input) && !spec.has_dense()) unfixed_.insert(name);
      if (mixing_.contains(input)) mixing_.insert(name);
    }
    if (inputs.empty()) {
      return BadInput(
          "it reads only frozen layers, of which there may be none; give it another input too");
    }
    if (spec.has_add()) return AddSum(name, inputs);
    if (spec.has_concat() || inputs.size() > 1) {
      AddLayer(graph_, spec.has_concat() ? name : name + ".inputs", inputs).mutable_concat();
      inputs = {Newest(graph_)};
    }
    if (spec.has_concat()) return absl::OkStatus();
    if (spec.has_residual()) return AddResidual(name, spec.residual(), inputs.front());
    if (spec.has_convolution()) return AddConvolution(name, spec.convolution(), inputs.front());
    return Translate(spec, AddLayer(graph_, name, inputs));
  }

  absl::Status Translate(const v1::LayerSpec& spec, v1::Layer& layer) {
    if (spec.has_activation())
      layer.mutable_activation()->set_function(spec.activation().function());
    if (spec.has_dropout()) layer.mutable_activation()->set_dropout(spec.dropout().rate());
    if (spec.has_batch_norm()) layer.mutable_batch_norm()->set_epsilon(spec.batch_norm().epsilon());
    if (spec.has_layer_norm()) layer.mutable_layer_norm()->set_epsilon(spec.layer_norm().epsilon());
    if (spec.has_periodic()) *layer.mutable_periodic() = ToLayer(spec.periodic());
    if (spec.has_flatten()) layer.mutable_flatten();
    if (spec.has_pool()) {
      layer.mutable_pool()->set_kind(spec.pool().kind());
      layer.mutable_pool()->set_size(spec.pool().size());
    }
    if (!spec.has_dense()) return absl::OkStatus();

    const v1::LayerSpec::Dense& options = spec.dense();
    if (!options.has_units() && !heads_.contains(spec.name()))
      return BadInput("it needs `units`, as it is no output");
    v1::DenseLayer& dense = *layer.mutable_dense();
    dense.set_units(options.has_units() ? options.units()
                                        : static_cast<int>(heads_[spec.name()]->logits.size));
    dense.set_activation(options.activation());
    dense.set_dropout(options.dropout());
    dense.set_initializer(options.initializer());
    dense.set_l1(options.l1());
    dense.set_l2(options.l2());
    return absl::OkStatus();
  }

  v1::ConvolutionLayer& Convolve(const std::string& input, const std::string& name, int filters,
                                 int size) {
    v1::ConvolutionLayer& layer = StackConvolution(graph_, name, filters, size);
    graph_.mutable_layers()->rbegin()->set_inputs(0, input);
    return layer;
  }

  absl::Status AddConvolution(const std::string& name, const v1::LayerSpec::Convolution& options,
                              const std::string& input) {
    int filters = options.filters();
    if (!options.has_filters()) {
      if (!heads_.contains(name) || heads_[name]->head.kind() != v1::Head::NEXT_STEP)
        return BadInput("it needs `filters`, as it is no output of a next-step head");
      filters = 2 * GridOf(heads_[name]->head.tensor()).channels();
    }
    v1::ConvolutionLayer& layer = Convolve(input, options.gated() ? name + ".ungated" : name,
                                           (options.gated() ? 2 : 1) * filters, options.size());
    layer.set_stride(options.stride());
    layer.set_dilation(options.dilation());
    layer.set_padding(options.padding());
    layer.set_activation(options.activation());
    layer.set_initializer(options.initializer());
    if (options.gated()) Stack(graph_, name).mutable_gate();
    return absl::OkStatus();
  }

  absl::Status AddResidual(const std::string& name, const v1::LayerSpec::Residual& options,
                           const std::string& input) {
    RETURN_IF_ERROR(MeasureNewLayers());
    const int channels = measure_.GridAfter(input).channels();
    const int filters = options.has_filters() ? options.filters() : channels;
    std::string shortcut = input;
    if (filters != channels || options.stride() > 1)
      Convolve(input, shortcut = name + ".shortcut", filters, 1).set_stride(options.stride());
    Convolve(input, name + ".first", filters, options.size()).set_stride(options.stride());
    StackBatchNorm(graph_, name + ".first_norm");
    StackRelu(graph_, name + ".first_relu");
    StackConvolution(graph_, name + ".second", filters, options.size());
    StackBatchNorm(graph_, name + ".second_norm");
    AddLayer(graph_, name + ".sum", {shortcut, Newest(graph_)}).mutable_add();
    StackRelu(graph_, name);
    return absl::OkStatus();
  }

  absl::Status AddSum(const std::string& name, const Names& inputs) {
    if (unfixed_.contains(name)) {
      return BadInput(
          "the width of a text or of frozen layers can change, so they cannot be added; put a "
          "`dense` layer in between");
    }
    for (const std::string& input : inputs) {
      if (WidthOf(input) == WidthOf(inputs.front())) continue;
      return BadInput("it adds ", Quote(inputs.front()), " of width ", WidthOf(inputs.front()),
                      " and ", Quote(input), " of width ", WidthOf(input), "; make them equal");
    }
    AddLayer(graph_, name, inputs).mutable_add();
    return absl::OkStatus();
  }

  absl::Status AddColumns(const v1::LayerSpec& spec) {
    const std::string& name = spec.name();
    NetInputOptions options = InputOptionsOf(recipe_);
    options.columns = {spec.input().columns().begin(), spec.input().columns().end()};
    if (!spec.input().processors().empty()) options.processors = spec.input().processors();
    ASSIGN_OR_RETURN(const NetInputs inputs, make_inputs_(options));
    if (inputs.has_text) unfixed_.insert(name);
    const int first = features_.width();
    const int plain = inputs.numbers + inputs.flags;
    features_.Append(inputs.features);

    const bool is_single =
        inputs.code_sizes.empty() && inputs.tensors.size() + (plain > 0 ? 1 : 0) <= 1;
    Names parts;
    const auto name_part = [&](const std::string& suffix) {
      return parts.emplace_back(is_single ? name : name + suffix);
    };
    if (!inputs.code_sizes.empty()) {
      AddInput(graph_, name + ".codes", first + plain, static_cast<int>(inputs.code_sizes.size()));
      v1::EmbeddingLayer& embedding = *Stack(graph_, name_part(".embedding")).mutable_embedding();
      embedding.mutable_sizes()->Assign(inputs.code_sizes.begin(), inputs.code_sizes.end());
      embedding.set_width(recipe_.embedding_width());
    }
    if (plain > 0) AddInput(graph_, name_part(".values"), first, plain);
    for (const NetInputs::Tensor& tensor : inputs.tensors) {
      AddInput(graph_, name_part(absl::StrCat(".tensor_", parts.size())), tensor, first);
      if (!tensor.keeps_steps_apart) mixing_.insert(name);
    }
    if (parts.empty()) return BadInput("its columns give it no values; name others");
    if (!is_single) AddLayer(graph_, name, parts).mutable_concat();
    return absl::OkStatus();
  }

  void AddCopies(const v1::LayerSpec& spec) {
    unfixed_.insert(spec.name());
    mixing_.insert(spec.name());
    Names copies;
    if (spec.has_frozen()) {
      copies = frozen_.Copy(spec.frozen().layer(), graph_, features_);
    } else if (frozen_.has_featurizer()) {
      copies = {frozen_.CopyFeaturizer(graph_, features_)};
    } else {
      // Only an outline gets this far without one.
      return AddInput(graph_, spec.name(), 0, 1);
    }
    if (!copies.empty()) AddLayer(graph_, spec.name(), copies).mutable_concat();
  }

  absl::Status MeasureNewLayers() {
    for (; measured_ < graph_.layers_size(); ++measured_) {
      RETURN_IF_ERROR(measure_.Add(graph_.layers(measured_)));
      if (measure_.size().parameters > Plan::kMostParameters)
        return BadInput("the net has over ", Plan::kMostParameters, " parameters; make it smaller");
    }
    return absl::OkStatus();
  }

  const v1::NetRecipe& recipe_;
  const InputMaker& make_inputs_;
  FrozenLayers& frozen_;
  FeatureList& features_;
  v1::Graph graph_;
  int measured_ = 0;
  std::map<std::string, const HeadPart*> heads_;  // By output layer.
  GraphMeasure measure_;                          // An empty frozen layer is not in it.
  std::set<std::string> unfixed_;  // Their width differs between folds or iterations.
  std::set<std::string> mixing_;   // Their processors may show a step what comes after it.
};

}  // namespace

absl::StatusOr<v1::Graph> BuildDescribedNet(const v1::NetRecipe& recipe, const v1::Head& head,
                                            const InputMaker& make_inputs, FrozenLayers& frozen,
                                            FeatureList& features) {
  return Builder(recipe, make_inputs, frozen, features).Build(head);
}

}  // namespace accrete
