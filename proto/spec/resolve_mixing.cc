#include <algorithm>
#include <set>

#include "base/status.h"
#include "proto/spec/metric.h"
#include "proto/spec/options.h"
#include "proto/spec/parts.h"
#include "proto/spec/resolve.h"

namespace accrete {
namespace {

using Regularized = v1::EnsemblerSpec::ComplexityRegularized;

constexpr int kUsualMixingSteps = 1000;
constexpr int kMostEnsemblers = 16;
constexpr int kLongestReplay = 10'000;

absl::Status ResolveOptimizer(Regularized& options) {
  if (!options.train_weights()) {
    return RefuseOptions(options,
                         {"evenness", "weights", "bias", "negative", "optimizer", "schedule"},
                         "`train_weights` is false");
  }
  if (!options.has_optimizer()) {
    if (options.weights() == Regularized::SCALAR && !options.bias() && !options.warm_start() &&
        !options.negative()) {
      return RefuseOptions(options, {"schedule"}, "there is no `optimizer`");
    }
    options.mutable_optimizer()->set_kind(v1::OptimizerSpec::ADAM);
    options.mutable_optimizer()->set_learning_rate(0.01);
    if (!options.has_schedule()) options.mutable_schedule()->set_kind(v1::ScheduleSpec::COSINE);
  }
  if (!options.has_schedule()) options.mutable_schedule()->set_kind(v1::ScheduleSpec::CONSTANT);
  if (options.weights() == Regularized::MATRIX)
    RETURN_IF_ERROR(RefuseOptions(options, {"negative"}, "a matrix always may be"));
  RETURN_IF_ERROR(RefuseOptions(options, {"evenness"}, "the weights are not solved for exactly"));
  return CheckOptimizer(options.optimizer(), options.schedule());
}

absl::Status ResolveEnsembler(v1::EnsemblerSpec& ensembler, const v1::JobSpec& spec) {
  if (ensembler.has_mean()) return absl::OkStatus();
  if (!ensembler.has_complexity_regularized())
    return BadInput("each ensembler must be `complexity_regularized` or `mean`");
  Regularized& options = *ensembler.mutable_complexity_regularized();
  if (spec.generator().has_pool() &&
      std::ranges::all_of(spec.generator().pool().builders(),
                          [](const v1::Builder& builder) { return builder.complexity() == 0; })) {
    RETURN_IF_ERROR(
        RefuseOptions(options, {"lambda"}, "no builder of the pool has a `complexity`"));
  }
  if (WeighsLastLayers(ensembler) && spec.folds() > 1) {
    return BadInput(
        "matrix weights need a single fold, as hidden units do not match across folds; set `folds` "
        "to 0 or 1, or leave it out");
  }
  return ResolveOptimizer(options);
}

// Strategies and ensemblers name the candidates, so each may appear only once.
absl::Status ResolveEnsemblers(v1::JobSpec& spec) {
  if (spec.ensemblers().empty()) spec.add_ensemblers()->mutable_complexity_regularized();
  if (spec.ensemblers_size() > kMostEnsemblers)
    return BadInput("there are more than ", kMostEnsemblers, " ensemblers; use fewer");
  std::set<std::string> seen;
  for (int i = 0; i < spec.ensemblers_size(); ++i) {
    v1::EnsemblerSpec& ensembler = *spec.mutable_ensemblers(i);
    RETURN_IF_ERROR(At(absl::StrCat("ensemblers[", i, "]"), ResolveEnsembler(ensembler, spec)));
    FillDefaults(ensembler);
    if (!seen.insert(ensembler.SerializeAsString()).second)
      return BadInput("the ensembler ", ChosenKind(ensembler), " is listed twice; keep one");
  }
  return absl::OkStatus();
}

absl::Status ResolveStrategies(v1::JobSpec& spec) {
  if (spec.strategies().empty()) {
    const bool pool = HasAdaptiveGenerator(spec) && !spec.force_grow() &&
                      std::ranges::all_of(spec.ensemblers(), SolvesExactly);
    spec.add_strategies(pool ? v1::JobSpec::POOL : v1::JobSpec::GROW);
  }
  const std::set<int> strategies(spec.strategies().begin(), spec.strategies().end());
  if (std::ssize(strategies) < spec.strategies_size())
    return BadInput("a strategy is listed twice; keep one");
  if (strategies.contains(v1::JobSpec::POOL)) return absl::OkStatus();
  return RefuseOptions(spec, {"reserves"}, "there is no `pool` strategy");
}

absl::Status ResolveEvaluator(v1::SelectionSpec::Evaluator& evaluator) {
  if (!evaluator.has_steps()) {
    RETURN_IF_ERROR(RefuseOptions(evaluator, {"batch_size"},
                                  "without `steps` all rows are scored, weighted by example"));
  }
  if (evaluator.metric() == "adanet_loss" || evaluator.metric() == "loss")
    RETURN_IF_ERROR(RefuseOptions(evaluator, {"head"}, "that metric is of all heads together"));
  if (!evaluator.has_goal()) {
    if (evaluator.metric() == "coverage")
      return BadInput(
          "neither more nor less coverage is better as such; use pinball, or give `goal`");
    evaluator.set_goal(HigherIsBetter(evaluator.metric()) ? evaluator.MAXIMIZE
                                                          : evaluator.MINIMIZE);
  }
  return absl::OkStatus();
}

bool HasDropout(const v1::NetRecipe* net) {
  return net->dropout() > 0 || std::ranges::any_of(net->layers(), [](const v1::LayerSpec& layer) {
           return layer.has_dropout() || layer.dense().dropout() > 0;
         });
}

absl::Status CheckDropout(const v1::JobSpec& spec, bool has_batches) {
  const std::vector<const v1::NetRecipe*> nets = NetsOf(spec);
  const auto refuse = [&](absl::string_view reason) {
    return RefuseOptions(spec, {"replicate_ensemble_in_training"}, reason);
  };
  if (spec.generator().has_user()) return absl::OkStatus();  // Its nets are yet to come.
  if (!HasAdaptiveGenerator(spec) && std::ranges::none_of(nets, HasDropout))
    return refuse("no net has dropout");
  if (has_batches || std::ranges::any_of(nets, [](auto* net) { return ReadsFrozenLayers(*net); }))
    return absl::OkStatus();
  return refuse("no ensembler has an `optimizer`, and nothing else runs frozen nets in batches");
}

// A matrix has too many weights for a hold-out.
absl::Status ResolveRows(v1::JobSpec& spec) {
  if (!WeighsLastLayers(spec)) return absl::OkStatus();
  const auto may_know_the_rows = [](const v1::Builder& builder) {
    return builder.has_predictions() && !builder.predictions().rows_are_new();
  };
  if (!spec.mixing().has_rows() &&
      std::ranges::none_of(spec.generator().pool().builders(), may_know_the_rows)) {
    spec.mutable_mixing()->set_rows(v1::MixingSpec::TRAINING);
  }
  if (spec.mixing().rows() == v1::MixingSpec::TRAINING ||
      std::ranges::none_of(NetsOf(spec), &v1::NetRecipe::has_distillation)) {
    return absl::OkStatus();
  }
  return BadInput(
      "a teacher whose matrices were fitted on the held-out rows would give their labels away; mix "
      "on `rows: training`, or leave out `distillation`");
}

absl::Status ResolveBatches(v1::JobSpec& spec) {
  const bool has_batches =
      spec.selection().has_moving_average() || std::ranges::any_of(spec.ensemblers(), HasOptimizer);
  RETURN_IF_ERROR(CheckDropout(spec, has_batches));
  if (has_batches) {
    if (!spec.mixing().has_steps()) {
      spec.mutable_mixing()->set_steps(spec.has_max_iteration_steps()
                                           ? std::min(spec.max_iteration_steps(), 10'000'000)
                                           : kUsualMixingSteps);
    }
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(At("mixing", RefuseOptions(spec.mixing(), {"steps", "batch_size"},
                                             "there is no `optimizer` and no moving average")));
  if (std::ranges::any_of(spec.ensemblers(), SolvesExactly)) return absl::OkStatus();
  return At("mixing", RefuseOptions(spec.mixing(), {"rows"}, "no weights are trained"));
}

}  // namespace

absl::Status ResolveMixing(v1::JobSpec& spec) {
  RETURN_IF_ERROR(ResolveEnsemblers(spec));
  RETURN_IF_ERROR(ResolveStrategies(spec));
  if (SelectsByUserMetric(spec) && !spec.selection().evaluator().has_goal())
    return BadInput("selection.evaluator: a metric of your own needs a `goal`");
  if (spec.selection().has_evaluator()) {
    RETURN_IF_ERROR(At("selection.evaluator",
                       ResolveEvaluator(*spec.mutable_selection()->mutable_evaluator())));
  }
  if (!spec.replay().empty() && !spec.recipe().empty())
    return BadInput("`replay` and `recipe` both say what to train first; keep one");
  if (!spec.replay().empty() && !CanReplay(spec)) {
    return BadInput(
        "`replay` trains only the winners, while the portfolio and the `pool` strategy depend on "
        "the losers too; replay a job of simple_dnn or of a pool of builders");
  }
  if (spec.replay_size() > kLongestReplay)
    return BadInput("`replay` has more than ", kLongestReplay, " entries; shorten it");
  RETURN_IF_ERROR(ResolveRows(spec));
  return ResolveBatches(spec);
}

bool UsesTrainingRows(const v1::MixingSpec& mixing, const v1::SelectionSpec& selection) {
  return mixing.rows() == v1::MixingSpec::TRAINING ||
         selection.evaluator().rows() == v1::MixingSpec::TRAINING;
}

bool CanReplay(const v1::JobSpec& spec) {
  return !HasAdaptiveGenerator(spec) && spec.recipe().empty() && !HasUserCode(spec) &&
         std::ranges::count(spec.strategies(), v1::JobSpec::POOL) == 0;
}

bool HasOptimizer(const v1::EnsemblerSpec& ensembler) {
  return ensembler.complexity_regularized().has_optimizer();
}

bool SolvesExactly(const v1::EnsemblerSpec& ensembler) {
  return ensembler.has_complexity_regularized() &&
         ensembler.complexity_regularized().train_weights() && !HasOptimizer(ensembler);
}

bool WeighsLastLayers(const v1::EnsemblerSpec& ensembler) {
  return ensembler.complexity_regularized().weights() == Regularized::MATRIX;
}

bool WeighsLastLayers(const v1::JobSpec& spec) {
  return std::ranges::any_of(spec.ensemblers(),
                             [](const v1::EnsemblerSpec& one) { return WeighsLastLayers(one); });
}

}  // namespace accrete
