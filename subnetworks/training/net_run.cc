#include "subnetworks/training/net_run.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/random.h"
#include "base/status.h"
#include "subnetworks/heads/link.h"
#include "subnetworks/training/described_net.h"
#include "subnetworks/training/mlp.h"
#include "subnetworks/training/net_outline.h"
#include "subnetworks/training/net_trainer.h"
#include "subnetworks/training/pilot.h"
#include "subnetworks/training/varied_featurizer.h"
#include "table/encode/tree_inputs.h"

namespace accrete {
namespace {

// Only a grid's positions share parameters.
bool HasConvolutions(const Plan& plan) {
  return std::cmp_greater(plan.multiplications(), plan.parameter_count());
}

// Once an epoch, but seldom enough that checking stays a small part of the work.
int CheckCount(int64_t whole_epochs, const FoldInputs& inputs, const Plan& plan) {
  // Moments must be measured for each check, and convolutions make that dear.
  constexpr double kMostWithConvolutions = 8;
  const bool is_dear = plan.has_moments() && HasConvolutions(plan);
  const auto epochs = static_cast<double>(whole_epochs);
  const double affordable = 0.5 * epochs * static_cast<double>(inputs.training.size()) /
                            static_cast<double>(inputs.held_out.size() + 1);
  return static_cast<int>(
      std::clamp(affordable, 1.0, is_dear ? kMostWithConvolutions : std::clamp(epochs, 8.0, 64.0)));
}

absl::StatusOr<FeatureList> DeriveNumbers(int count, const FoldInputs& inputs) {
  if (count == 0) return FeatureList();
  const v1::TreeFeatures usual;
  const FeatureList features = FitTreeInputs(
      inputs.store, inputs.training, {usual.bins(), 0, inputs.seed, /*with_monotone=*/true});
  if (features.width() == 0) return FeatureList();
  ASSIGN_OR_RETURN(const Pilot pilot, FlyPilot(features, inputs));
  Random random(DeriveSeed(inputs.seed, "derived"));
  return DeriveArithmetic(inputs.dataset(), pilot, count, /*ranks=*/true, random);
}

absl::StatusOr<v1::Graph> BuildNet(const v1::NetRecipe& recipe, const FoldInputs& inputs,
                                   FrozenLayers& frozen, FeatureList& features) {
  const auto encode = [&](const NetInputOptions& options) -> absl::StatusOr<NetInputs> {
    NetInputs encoded = FitNetInputs(inputs.store, inputs.training, options);
    RETURN_IF_ERROR(AddTensorInputs(inputs.dataset().schema, options, encoded));
    return encoded;
  };
  const v1::Head& head = inputs.dataset().head;
  if (!recipe.layers().empty()) return BuildDescribedNet(recipe, head, encode, frozen, features);
  NetInputOptions options = InputOptionsOf(recipe);
  ASSIGN_OR_RETURN(options.more_numbers, DeriveNumbers(recipe.arithmetic(), inputs));
  options.flags_monotone_gaps = true;
  options.skipped_columns = frozen.featurized_columns();
  ASSIGN_OR_RETURN(NetInputs net_inputs, encode(options));
  v1::Graph graph;
  if (net_inputs.features.width() > 0 || frozen.has_featurizer()) {
    ASSIGN_OR_RETURN(graph, BuildMlp(recipe, net_inputs, head, frozen));
  }
  features = std::move(net_inputs.features);
  if (const FeatureList ramps = FitRamps(inputs.store); ramps.width() > 0)
    AddMonotonePath(ramps, head, graph, features);
  return graph;
}

}  // namespace

absl::StatusOr<std::unique_ptr<NetRun>> NetRun::Start(const v1::NetRecipe& recipe,
                                                      const v1::Link& link,
                                                      const FoldInputs& inputs, int parts) {
  const Dataset& dataset = inputs.dataset();
  ASSIGN_OR_RETURN(FrozenLayers frozen,
                   FrozenLayers::Of(inputs.elders, dataset.schema, inputs.elders_drop_out));
  if (dataset.featurizer.size() > 0) {
    ASSIGN_OR_RETURN(SoundNet featurizer,
                     At("the featurizer", VaryFeaturizer(dataset, recipe.processors())));
    frozen.AddFeaturizer(std::move(featurizer), dataset.schema);
  }
  FeatureList features;
  Net net;
  ASSIGN_OR_RETURN(net.graph, BuildNet(recipe, inputs, frozen, features));
  const int step_rows = static_cast<int>(
      std::min<int64_t>(int64_t{parts} * recipe.batch_size(), std::ssize(inputs.training)));
  parts = std::min(parts, step_rows);
  const Plan::Shape shape{.features = features.width(),
                          .batch_size = (step_rows + parts - 1) / parts,
                          .trainable = true};
  ASSIGN_OR_RETURN(Plan plan, Plan::Compile(net.graph, shape));
  plan.Initialize(DeriveSeed(inputs.seed, "weights"));
  frozen.PasteParameters(net.graph, plan);
  return std::unique_ptr<NetRun>(new NetRun(
      recipe, inputs, features, FoldModel{features.Serialize(), std::move(net), link},
      std::move(plan),
      Batches(inputs.training.size(), step_rows, DeriveSeed(inputs.seed, "batches")), parts));
}

NetRun::NetRun(const v1::NetRecipe& recipe, const FoldInputs& inputs, const FeatureList& features,
               FoldModel model, Plan plan, Batches batches, int parts)
    : recipe_(recipe),
      refit_(inputs.refit),
      target_(inputs.dataset().head),
      model_(std::move(model)),
      plan_(std::move(plan)),
      batches_(std::move(batches)),
      parts_(parts),
      noise_seed_(DeriveSeed(inputs.seed, "noise")),
      average_(recipe.averaging()),
      head_(MakeHead(inputs.training_head())),
      features_(features, inputs.dataset().table, inputs.training),
      held_out_features_(features, inputs.dataset().table, inputs.held_out),
      targets_(inputs.dataset().targets.Select(inputs.training)),
      teacher_(inputs.teacher == nullptr
                   ? Matrix<double>()
                   : Cut(*inputs.teacher, inputs.training, {0, inputs.teacher->columns()})),
      judge_(target_, inputs.HeldOutTargets()),
      logits_(head_->width()),
      gradient_(head_->width()),
      lesson_(head_->width()),
      journal_(inputs.refit ? nullptr : inputs.journal),
      timer_(inputs.times_steps ? inputs.journal : nullptr),
      total_steps_(refit_ ? static_cast<int64_t>(refit_->taken())
                          : std::min<int64_t>(inputs.max_steps,
                                              recipe.has_steps()
                                                  ? recipe.steps()
                                                  : recipe.epochs() * batches_.per_epoch())),
      total_checks_(CheckCount(total_steps_ / batches_.per_epoch(), inputs, plan_)) {
  if (recipe.has_slow_copy()) slow_.emplace(recipe.slow_copy(), plan_.parameters());
  for (int place = 0; const v1::Layer& layer : std::get<Net>(model_.family).graph.layers()) {
    const auto [first, size] = plan_.ParametersOf(place++);
    if (layer.dense().is_increasing()) increasing_.push_back({first, size - layer.dense().units()});
  }
}

void NetRun::Project(std::span<float> parameters) const {
  for (const Slice weights : increasing_) {
    for (float& weight : weights.Of(parameters)) weight = std::max(weight, 0.0F);
  }
}

double NetRun::OperationsPerStep() const {
  return kOperationsPerParameter * static_cast<double>(plan_.multiplications() * batches_.size());
}

void NetRun::Differentiate(Row row, size_t column) {
  if (model_.link.has_log()) {
    gradient_[0] = LogLinkStep(model_.link.log(), target_, logits_[0], targets_.labels[row]).slope;
    return;
  }
  head_->Gradient(logits_, targets_.of(row), gradient_);
  if (teacher_.rows() > 0) Learn(teacher_[row], recipe_.distillation().weight());
  if (slow_logits_.rows() > 0) Learn(slow_logits_[column], recipe_.slow_copy().teach());
}

void NetRun::Learn(std::span<const double> teacher, double weight) {
  head_->GradientTowards(logits_, teacher, lesson_);
  for (size_t k = 0; k < gradient_.size(); ++k) gradient_[k] += weight * lesson_[k];
}

void NetRun::AskSlowCopy(Rows batch) {
  const auto feed = features_.With();
  Project(slow_->values());
  if (plan_.has_moments()) plan_.MeasureMoments(slow_->values(), feed, batch);
  const auto feed_batch = [&](Rows places, int first, kernels::Block block) {
    feed(batch.subspan(places.front(), places.size()), first, block);
  };
  const Matrix<float> logits = plan_.Predict(slow_->values(), feed_batch, batch.size());
  slow_logits_ = {logits.rows(), logits.columns()};
  std::ranges::copy(logits.values(), slow_logits_.values().begin());
}

void NetRun::ComputeGradients(int64_t step, int part) {
  timer_.Begin(step);
  Project(plan_.parameters());
  const size_t first = batches_.size() * part / parts_;
  const Rows batch =
      batches_.Of(step).subspan(first, batches_.size() * (part + 1) / parts_ - first);
  if (recipe_.slow_copy().teach() > 0 && slow_->has_learned()) AskSlowCopy(batch);
  const uint64_t noise = DeriveSeed(noise_seed_, step * parts_ + part);
  const kernels::Block logits =
      plan_.Forward(features_.With(noise), batch, noise, timer_.LapsOf(StepTimer::Span::FORWARD));
  const kernels::Block gradient = plan_.output_gradient();
  const double rows_per_part = static_cast<double>(batches_.size()) / parts_;
  for (int k = 0; k < logits.rows; ++k)
    std::fill(gradient.row(k) + batch.size(), gradient.row(k) + gradient.columns, 0.0F);
  for (size_t column = 0; column < batch.size(); ++column) {
    for (int k = 0; k < logits.rows; ++k) logits_[k] = logits.row(k)[column];
    Differentiate(batch[column], column);
    const double share = targets_.weights[batch[column]] / rows_per_part;
    for (int k = 0; k < logits.rows; ++k)
      gradient.row(k)[column] = static_cast<float>(share * gradient_[k]);
  }
  timer_.Lap(StepTimer::Span::LOSS);
  plan_.Backward(timer_.LapsOf(StepTimer::Span::BACKWARD));
  batch_ = batch;
  batch_outputs_ = logits;
}

std::optional<double> NetRun::TakeBatchLoss() {
  const Rows batch = std::exchange(batch_, {});
  if (batch.empty()) return std::nullopt;
  Matrix<float> outputs(batch.size(), batch_outputs_.rows);
  for (size_t column = 0; column < batch.size(); ++column) {
    for (int k = 0; k < batch_outputs_.rows; ++k)
      outputs[column][k] = batch_outputs_.row(k)[column];
  }
  const Matrix<float> logits = ApplyLink(model_.link, target_, std::move(outputs));
  return MeanLoss(*head_, logits.values(), targets_.Select(batch));
}

double NetRun::Progress(int64_t steps, double time_used) const {
  return std::min(
      std::max(static_cast<double>(steps) / static_cast<double>(total_steps_), time_used), 1.0);
}

double NetRun::RateFactor(int64_t step, double time_used) const {
  return ScheduleFactor(recipe_.schedule(), Progress(step, time_used));
}

bool NetRun::Reach(int64_t steps, double time_used) {
  // A replica that does not lead goes on stepping after its last check.
  if (steps <= steps_ || (done_ && (refit_ || progress_ >= 1))) return false;
  steps_ = steps;
  progress_ = Progress(steps, time_used);
  average_.Note(plan_.parameters(), steps);
  if (slow_) slow_->Note(plan_.parameters(), steps);
  const double next_check =
      refit_ ? Progress(static_cast<int64_t>(refit_->kept()), 0) : (checks_ + 1.0) / total_checks_;
  if (progress_ < next_check) return false;
  Check();
  return true;
}

std::span<const float> NetRun::Settle() {
  // By the schedule's end the steps have settled, and an average would only lag behind.
  std::span<const float> state =
      progress_ < 1 ? average_.Of(plan_.parameters()) : plan_.parameters();
  if (slow_ && slow_->has_learned() && recipe_.slow_copy().evaluate()) state = slow_->values();
  if (!plan_.has_moments() && increasing_.empty()) return state;
  measured_.assign(state.begin(), state.end());
  Project(measured_);
  if (!plan_.has_moments()) return measured_;
  std::vector<Row> rows = RowRange(0, features_.rows());
  Random(noise_seed_).Shuffle(rows);
  // Each of a grid's positions adds to its moments.
  const size_t enough = HasConvolutions(plan_) ? 512 : 4096;
  rows.resize(std::min(rows.size(), enough + plan_.batch_size()));
  plan_.MeasureMoments(measured_, features_.With(), rows);
  return measured_;
}

void NetRun::Check() {
  checks_ = std::max(checks_ + 1, static_cast<int>(progress_ * total_checks_));
  const std::optional<double> batch_loss = journal_ == nullptr ? std::nullopt : TakeBatchLoss();
  const std::span<const float> state = Settle();
  // A refit can only be checked for having diverged.
  const double loss =
      refit_ ? kernels::SquaredNorm(state)
             : judge_.Score(ApplyLink(
                   model_.link, target_,
                   plan_.Predict(state, held_out_features_.With(), held_out_features_.rows())));
  if (journal_ != nullptr) journal_->NoteCheck(steps_, loss, batch_loss);
  if (loss < best_loss_) {
    best_loss_ = loss;
    best_parameters_.assign(state.begin(), state.end());
    best_at_ = progress_;
    checks_since_best_ = 0;
  } else {
    ++checks_since_best_;
  }
  done_ = refit_ || progress_ >= 1 || !std::isfinite(loss) ||
          (recipe_.patience() > 0 && checks_since_best_ >= recipe_.patience());
}

void NetRun::Carry(Checkpoint& checkpoint) {
  average_.Carry(checkpoint);
  if (slow_) slow_->Carry(checkpoint);
  judge_.Carry(checkpoint);
  checkpoint.Carry(steps_, progress_, checks_, best_loss_, best_parameters_, best_at_,
                   checks_since_best_);
  if (checkpoint.restoring()) done_ = false;
}

absl::StatusOr<TrainedFold> NetRun::Finish() {
  if (best_parameters_.empty())
    return BadInput("training diverged; lower the learning_rate or set clip_norm");
  std::get<Net>(model_.family).parameters = Blob::Own(std::move(best_parameters_));
  const auto steps = static_cast<double>(steps_);
  // The schedule's length, even if patience ended it early or time compressed it.
  const double length = steps / progress_;
  return TrainedFold{std::move(model_), judge_.fair_logits(), steps * OperationsPerStep(),
                     MakeSteps(length, best_at_ * length)};
}

}  // namespace accrete
