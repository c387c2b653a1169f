#include <algorithm>
#include <cmath>
#include <set>

#include "base/status.h"
#include "base/text.h"
#include "proto/spec/layer_order.h"
#include "proto/spec/options.h"
#include "proto/spec/parts.h"
#include "proto/spec/resolve.h"

namespace accrete {
namespace {

absl::Status CheckProcessors(const google::protobuf::RepeatedPtrField<v1::ProcessorSpec>& specs) {
  for (int place = 0; place < specs.size(); ++place) {
    const v1::ProcessorSpec& one = specs[place];
    if (one.kind_case() == v1::ProcessorSpec::KIND_NOT_SET)
      return BadInput("processors[", place,
                      "]: it needs a kind, such as `standardize` or `resize`");
    const bool needs_size =
        one.has_resize() || one.has_crop() || one.has_random_crop() || one.has_random_shift();
    if (needs_size && !one.resize().has_size() && !one.crop().has_size() &&
        !one.random_crop().has_size() && !one.random_shift().has_size())
      return BadInput("processors[", place, "]: it needs a `size`");
  }
  return absl::OkStatus();
}

absl::Status CheckLayer(const v1::LayerSpec& layer, const v1::NetRecipe& net,
                        const v1::JobSpec& spec) {
  RETURN_IF_ERROR(CheckAreInputs(layer.input().columns(), spec));
  if ((layer.has_batch_norm() || layer.has_residual()) && net.batch_size() < 2)
    return BadInput("it needs a `batch_size` of at least 2");
  if (layer.has_featurizer() && !spec.has_featurizer())
    return BadInput("the job has no featurizer; give one with --featurizer MODEL");
  if (layer.convolution().gated())
    RETURN_IF_ERROR(RefuseOptions(layer.convolution(), {"activation"}, "the gate takes its place"));
  return CheckProcessors(layer.input().processors());
}

absl::Status CheckSlowCopy(const v1::NetRecipe& net) {
  if (!net.has_slow_copy()) return absl::OkStatus();
  if (net.slow_copy().evaluate())
    return RefuseOptions(net, {"averaging"}, "the slow copy is what is kept");
  if (net.slow_copy().teach() > 0) return absl::OkStatus();
  return BadInput("`slow_copy` is neither kept nor learned from; give it `teach`, or leave it out");
}

absl::Status CheckGraph(const v1::NetRecipe& net, const v1::JobSpec& spec) {
  RETURN_IF_ERROR(
      RefuseOptions(net,
                    {"hidden", "activation", "dropout", "residual", "initializer", "input_scale",
                     "connections", "arithmetic", "periodic", "convolutions"},
                    "`layers` describes the whole net"));
  RETURN_IF_ERROR(OrderLayers(net).status());
  for (int place = 0; place < net.layers_size(); ++place)
    RETURN_IF_ERROR(At(PlaceOfLayer(net, place), CheckLayer(net.layers(place), net, spec)));
  return absl::OkStatus();
}

absl::Status CheckPerceptron(const v1::NetRecipe& net) {
  RETURN_IF_ERROR(RefuseOptions(net, {"outputs"}, "the net has no `layers`"));
  if (net.hidden().empty()) {
    return RefuseOptions(net, {"activation", "dropout", "residual", "initializer", "connections"},
                         "the net has no `hidden` layer");
  }
  if (std::ranges::adjacent_find(net.hidden()) != net.hidden().end()) return absl::OkStatus();
  return RefuseOptions(net, {"residual"}, "no two hidden layers in a row are equally wide");
}

absl::Status ResolveTraining(v1::NetRecipe& net, const v1::JobSpec& spec) {
  if (net.has_steps()) RETURN_IF_ERROR(RefuseOptions(net, {"epochs"}, "`steps` takes its place"));
  if (net.raw() && net.ranks()) return BadInput("`raw` and `ranks` exclude each other; keep one");
  constexpr int kMostStages = 32;
  if (const int stages = net.convolutions().filters_size();
      net.has_convolutions() && (stages == 0 || stages > kMostStages))
    return BadInput("`convolutions` needs the `filters` of 1 to ", kMostStages, " stages");
  RETURN_IF_ERROR(CheckProcessors(net.processors()));
  RETURN_IF_ERROR(CheckSlowCopy(net));
  if (NeedsElders(net) && spec.lookahead() > 0) {
    return BadInput(
        "the net needs the incumbent before it, so it cannot go with `lookahead`; keep one");
  }
  if (spec.has_max_iteration_steps() && !net.has_steps() && !net.has_epochs())
    net.set_steps(spec.max_iteration_steps());
  return CheckOptimizer(net.optimizer(), net.schedule());
}

absl::Status CheckPredictions(const v1::Builder& builder, const v1::JobSpec& spec) {
  const v1::PredictionsRecipe& recipe = builder.predictions();
  if (recipe.model().empty() == recipe.columns().empty())
    return BadInput("`predictions` needs either `model` or `columns`");
  RETURN_IF_ERROR(CheckAreInputs(recipe.columns(), spec));
  RETURN_IF_ERROR(RefuseOptions(
      builder, {"log_link", "max_rows", "sample", "columns", "file", "max_steps", "seed"},
      "predictions are not trained"));
  if (!recipe.rows_are_new() && UsesTrainingRows(spec.mixing(), spec.selection())) {
    return BadInput(
        "it would win by memory on training rows that it knows; mix and select on held-out rows, "
        "or set `rows_are_new: true` if it was trained on none of them");
  }
  return absl::OkStatus();
}

absl::Status CheckBagging(const v1::Builder& builder, const v1::JobSpec& spec) {
  if (builder.sample().share() == 1 && !builder.sample().replace())
    return BadInput("that `sample` is all the rows; lower its `share`, or let it `replace`");
  if (builder.has_file() && (spec.has_group() || spec.has_order_by())) {
    return BadInput(
        "its `file` could hold the groups or times that are held out; use `sample` instead, or "
        "validate on a file");
  }
  return CheckAreInputs(builder.columns(), spec);
}

absl::Status CheckBuilder(v1::Builder& builder, const v1::JobSpec& spec) {
  if (builder.family_case() == v1::Builder::FAMILY_NOT_SET)
    return BadInput("it needs `net`, `boosted_trees`, `extra_trees` or `predictions`");
  if (!IsPlainName(builder.name()))
    return BadInput("each builder needs a name of letters, digits, '_' and '-'");
  if (builder.has_last_iteration() && builder.last_iteration() < builder.first_iteration())
    return BadInput("its `last_iteration` is before its `first_iteration`");
  if (builder.has_predictions()) return CheckPredictions(builder, spec);
  if (builder.log_link() && builder.has_extra_trees())
    return BadInput("extra trees have no `log_link`; leave it out");
  if (builder.log_link() && builder.net().has_distillation())
    return BadInput("`log_link` and `distillation` exclude each other; keep one");
  if (builder.log_link() && builder.net().slow_copy().teach() > 0)
    return BadInput("`log_link` and `teach` exclude each other; keep one");
  RETURN_IF_ERROR(CheckBagging(builder, spec));
  if (!builder.has_net()) return absl::OkStatus();
  v1::NetRecipe& net = *builder.mutable_net();
  RETURN_IF_ERROR(net.layers().empty() ? CheckPerceptron(net) : CheckGraph(net, spec));
  return ResolveTraining(net, spec);
}

// An empty iteration ends the job, so it may only come after the last of every builder.
absl::Status CheckNoIterationIsEmpty(const v1::JobSpec& spec) {
  constexpr int kMostChecked = 1000;
  int empty = 0;
  while (empty < kMostChecked && HasBuilderFor(spec, empty)) ++empty;
  const auto comes_later = [&](const v1::Builder& builder) {
    return !builder.has_last_iteration() || builder.last_iteration() > empty;
  };
  if (empty == kMostChecked ||
      std::ranges::none_of(spec.generator().pool().builders(), comes_later))
    return absl::OkStatus();
  return BadInput("the pool has no builder for iteration ", empty,
                  ", which would end the job; add one, or give each a `last_iteration` before it");
}

absl::Status ResolvePool(v1::JobSpec& spec) {
  auto& builders = *spec.mutable_generator()->mutable_pool()->mutable_builders();
  if (builders.empty()) return BadInput("the generator's pool needs at least one of `builders`");
  std::set<std::string> names;
  for (int i = 0; i < builders.size(); ++i) {
    v1::Builder& builder = builders[i];
    if (!builder.has_name()) builder.set_name(absl::StrCat(ChosenKind(builder), i));
    RETURN_IF_ERROR(At(PlaceOfBuilder(spec, i), CheckBuilder(builder, spec)));
    if (!names.insert(builder.name()).second)
      return BadInput("two builders are named ", Quote(builder.name()), "; rename one");
    if (!builder.has_complexity()) builder.set_complexity(0);
    builder = ResolveBuilder(builder);
  }
  return CheckNoIterationIsEmpty(spec);
}

// Its builders may share a name, as a model's members do that one builder gave.
absl::Status ResolveRecipe(v1::JobSpec& spec) {
  int iterations = 0;
  for (int i = 0; i < spec.recipe_size(); ++i) {
    v1::Builder& builder = *spec.mutable_recipe(i);
    const std::string place = absl::StrCat("recipe[", i, "]");
    if (!builder.has_name()) builder.set_name(absl::StrCat(ChosenKind(builder), i));
    RETURN_IF_ERROR(At(place, CheckBuilder(builder, spec)));
    RETURN_IF_ERROR(
        At(place, RefuseOptions(builder, {"last_iteration", "every"}, "it is trained only once")));
    if (builder.first_iteration() > iterations)
      return BadInput(place, ": no builder before it is for iteration ", iterations, "; add one");
    iterations = std::max(iterations, builder.first_iteration() + 1);
    builder = ResolveBuilder(builder);
  }
  return absl::OkStatus();
}

absl::Status ResolveSimpleDnn(v1::JobSpec& spec) {
  v1::NetRecipe& net = *spec.mutable_generator()->mutable_simple_dnn()->mutable_net();
  if (!net.hidden().empty() || !net.layers().empty() || !net.outputs().empty()) {
    return BadInput(
        "simple_dnn chooses `hidden` itself; set its `width` and `initial_layers` instead");
  }
  if (!net.has_activation()) net.set_activation(v1::DenseLayer::RELU);
  if (!net.has_initializer()) net.set_initializer(v1::DenseLayer::GLOROT_UNIFORM);
  return At("generator.simple_dnn.net", ResolveTraining(net, spec));
}

}  // namespace

absl::Status ResolveGenerator(v1::JobSpec& spec) {
  RETURN_IF_ERROR(ResolveRecipe(spec));
  if (spec.has_featurizer() && spec.featurizer().model().empty())
    return BadInput("`featurizer` needs a `model`; give it with --featurizer MODEL");
  if (spec.generator().has_cnn()) {
    if (!Allows(spec, v1::JobSpec::NETS))
      return BadInput("the generator `cnn` makes nets; add them to --families");
    return At("generator.cnn", CheckProcessors(spec.generator().cnn().processors()));
  }
  if (spec.generator().has_pool()) return ResolvePool(spec);
  if (spec.generator().has_simple_dnn()) return ResolveSimpleDnn(spec);
  if (!spec.generator().has_user()) spec.mutable_generator()->mutable_portfolio();
  return absl::OkStatus();
}

absl::Status CheckOptimizer(const v1::OptimizerSpec& optimizer, const v1::ScheduleSpec& schedule) {
  using Optimizer = v1::OptimizerSpec;
  const Optimizer::Kind kind = optimizer.kind();
  if (kind == Optimizer::SGD || kind == Optimizer::RMSPROP)
    RETURN_IF_ERROR(RefuseOptions(optimizer, {"beta1"}, "that optimiser keeps no mean gradient"));
  if (kind == Optimizer::SGD || kind == Optimizer::MOMENTUM) {
    RETURN_IF_ERROR(
        RefuseOptions(optimizer, {"beta2", "epsilon"}, "that optimiser squares no gradients"));
  }
  if (schedule.kind() == v1::ScheduleSpec::CONSTANT)
    RETURN_IF_ERROR(RefuseOptions(schedule, {"final_factor"}, "the schedule is constant"));
  if (schedule.kind() == v1::ScheduleSpec::ONE_CYCLE) return absl::OkStatus();
  return RefuseOptions(schedule, {"warm_up"}, "the schedule is not one_cycle");
}

absl::Status CheckAreInputs(const google::protobuf::RepeatedPtrField<std::string>& columns,
                            const v1::JobSpec& spec) {
  const std::vector<std::string> labels = LabelColumns(spec);
  for (const std::string& column : columns) {
    if (std::ranges::count(labels, column) > 0)
      return BadInput(Quote(column), " is a label, so it cannot be an input; leave it out");
    if (std::ranges::count(spec.ignore(), column) > 0 || column == spec.weight() ||
        column == spec.group()) {
      return BadInput(Quote(column),
                      " is ignored, or gives weights or groups, so it cannot be an input");
    }
  }
  return absl::OkStatus();
}

std::vector<const v1::Builder*> BuildersOf(const v1::JobSpec& spec) {
  std::vector<const v1::Builder*> builders;
  for (const auto* list : {&spec.generator().pool().builders(), &spec.recipe()}) {
    for (const v1::Builder& builder : *list) builders.push_back(&builder);
  }
  return builders;
}

std::vector<const v1::NetRecipe*> NetsOf(const v1::JobSpec& spec) {
  std::vector<const v1::NetRecipe*> nets;
  if (spec.generator().has_simple_dnn()) nets.push_back(&spec.generator().simple_dnn().net());
  for (const v1::Builder* builder : BuildersOf(spec)) {
    if (builder->has_net()) nets.push_back(&builder->net());
  }
  return nets;
}

v1::Builder ResolveBuilder(v1::Builder builder) {
  constexpr int kUsualExtraTreeDepth = 16;
  int depth = 0;
  if (builder.has_net()) {
    builder.mutable_net()->mutable_optimizer();
    builder.mutable_net()->mutable_schedule();
    depth = builder.net().hidden_size() + builder.net().convolutions().filters_size();
  } else if (builder.has_boosted_trees()) {
    builder.mutable_boosted_trees()->mutable_features();
    depth = builder.boosted_trees().depth();
  } else if (builder.has_extra_trees()) {
    builder.mutable_extra_trees()->mutable_features();
    depth = kUsualExtraTreeDepth;
  }
  if (!builder.has_complexity()) builder.set_complexity(std::sqrt(depth));
  FillDefaults(builder);
  return builder;
}

std::string PlaceOfBuilder(const v1::JobSpec& spec, int place) {
  return absl::StrCat("generator.pool.builders[", place, "] (",
                      Quote(spec.generator().pool().builders(place).name()), ")");
}

bool IsProposedIn(const v1::Builder& builder, int iteration) {
  return iteration >= builder.first_iteration() &&
         (!builder.has_last_iteration() || iteration <= builder.last_iteration()) &&
         (iteration - builder.first_iteration()) % std::max(builder.every(), 1) == 0;
}

bool HasBuilderFor(const v1::JobSpec& spec, int iteration) {
  return !spec.generator().has_pool() || iteration < RecipeIterations(spec) ||
         std::ranges::any_of(spec.generator().pool().builders(),
                             [&](const v1::Builder& one) { return IsProposedIn(one, iteration); });
}

int RecipeIterations(const v1::JobSpec& spec) {
  int iterations = 0;
  for (const v1::Builder& builder : spec.recipe())
    iterations = std::max(iterations, builder.first_iteration() + 1);
  return iterations;
}

bool HasAdaptiveGenerator(const v1::JobSpec& spec) {
  return spec.generator().has_portfolio() || spec.generator().has_cnn();
}

bool ReadsFrozenLayers(const v1::NetRecipe& net) {
  return net.connections() || std::ranges::any_of(net.layers(), &v1::LayerSpec::has_frozen);
}

bool NeedsElders(const v1::NetRecipe& net) {
  return net.has_distillation() || ReadsFrozenLayers(net);
}

}  // namespace accrete
