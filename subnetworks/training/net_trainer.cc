#include "subnetworks/training/net_trainer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "base/random.h"
#include "base/status.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/heads/link.h"
#include "subnetworks/net/plan.h"
#include "subnetworks/training/flush_denormals.h"
#include "subnetworks/training/held_out_judge.h"
#include "subnetworks/training/mlp.h"
#include "subnetworks/training/optimizer.h"
#include "subnetworks/training/pilot.h"
#include "table/encode/tree_inputs.h"

namespace accrete {
namespace {

// Work between two looks at the clock: about a millisecond.
constexpr double kOperationsPerAdvance = 5e7;

// Once an epoch, but seldom enough that checking stays a small part of the work.
int CheckCount(int epochs, const FoldInputs& inputs) {
  const double affordable = 0.5 * epochs * static_cast<double>(inputs.training.size()) /
                            static_cast<double>(inputs.held_out.size() + 1);
  return static_cast<int>(std::clamp<double>(affordable, 1, std::clamp(epochs, 8, 64)));
}

absl::StatusOr<FeatureList> DeriveNumbers(int count, const FoldInputs& inputs) {
  if (count == 0) return FeatureList();
  const v1::TreeFeatures usual;
  const FeatureList features =
      FitTreeInputs(inputs.store, inputs.training, {usual.bins(), 0, inputs.seed});
  ASSIGN_OR_RETURN(const Pilot pilot, FlyPilot(features, inputs));
  Random random(DeriveSeed(inputs.seed, "derived"));
  return DeriveArithmetic(inputs.dataset(), pilot, count, /*ranks=*/true, random);
}

class NetTrainer : public Trainer {
 public:
  NetTrainer(const v1::NetRecipe& recipe, const FoldInputs& inputs, const FeatureList& features,
             FoldModel model, Plan plan)
      : recipe_(recipe),
        refit_(inputs.refit),
        target_(inputs.dataset().head),
        model_(std::move(model)),
        plan_(std::move(plan)),
        optimizer_(recipe.optimizer(), plan_.segments()),
        average_(recipe.averaging()),
        head_(MakeHead(target_)),
        features_(features.Gather(inputs.dataset().table, inputs.training)),
        held_out_features_(features.Gather(inputs.dataset().table, inputs.held_out)),
        targets_(inputs.dataset().targets.Select(inputs.training)),
        judge_(target_, inputs.dataset().targets.Select(inputs.held_out)),
        random_(DeriveSeed(inputs.seed, "batches")),
        order_(RowRange(0, inputs.training.size())),
        next_(order_.size()),
        logits_(head_->width()),
        gradient_(head_->width()),
        total_steps_(refit_ ? static_cast<double>(refit_->taken())
                            : recipe.epochs() * std::floor(static_cast<double>(order_.size()) /
                                                           plan_.batch_size())),
        total_checks_(CheckCount(recipe.epochs(), inputs)) {
    plan_.Initialize(DeriveSeed(inputs.seed, "weights"));
  }

  absl::Status Advance(double time_used) override {
    [[maybe_unused]] const FlushDenormals flush;
    const double until = operations_ + kOperationsPerAdvance;
    const double next_check = refit_ ? static_cast<double>(refit_->kept()) / total_steps_
                                     : (checks_ + 1.0) / total_checks_;
    do {
      Step(std::clamp(steps_ / total_steps_, std::min(time_used, 1.0), 1.0));
      progress_ = std::min(std::max(++steps_ / total_steps_, time_used), 1.0);
    } while (operations_ < until && progress_ < next_check);
    if (progress_ >= next_check) Check();
    return absl::OkStatus();
  }

  bool done() const override { return done_; }

  void Carry(Checkpoint& checkpoint) override {
    optimizer_.Carry(checkpoint);
    average_.Carry(checkpoint);
    judge_.Carry(checkpoint);
    checkpoint.Carry(plan_.parameters(), random_, std::span(order_), next_, steps_, progress_,
                     checks_, operations_, best_loss_, best_parameters_, best_at_,
                     checks_since_best_);
  }

  absl::StatusOr<TrainedFold> Finish() override {
    if (best_parameters_.empty())
      return BadInput("training diverged; lower the learning_rate or set clip_norm");
    std::get<Net>(model_.family).parameters = Blob::Own(std::move(best_parameters_));
    // The schedule's length, even if patience ended it early or time compressed it.
    const double length = steps_ / progress_;
    return TrainedFold{std::move(model_), judge_.fair_logits(), operations_,
                       MakeSteps(length, best_at_ * length)};
  }

 private:
  // Every batch is full. The rows left over from an epoch get their turn after the next shuffle.
  Rows NextBatch() {
    const size_t size = plan_.batch_size();
    if (next_ + size > order_.size()) {
      random_.Shuffle(order_);
      next_ = 0;
    }
    return Rows(order_).subspan(std::exchange(next_, next_ + size), size);
  }

  // From logits_ to gradient_.
  void Differentiate(double label) {
    if (!model_.link.has_log()) return head_->Gradient(logits_, label, gradient_);
    gradient_[0] =
        std::exp(std::min(logits_[0], model_.link.log().ceiling())) - label / target_.mean();
  }

  void Step(double progress) {
    const Rows batch = NextBatch();
    const kernels::Block logits = plan_.Forward(features_, batch, random_.Next());
    const kernels::Block gradient = plan_.output_gradient();
    for (size_t column = 0; column < batch.size(); ++column) {
      for (int k = 0; k < logits.rows; ++k) logits_[k] = logits.row(k)[column];
      Differentiate(targets_.labels[batch[column]]);
      const double share = targets_.weights[batch[column]] / plan_.batch_size();
      for (int k = 0; k < logits.rows; ++k)
        gradient.row(k)[column] = static_cast<float>(share * gradient_[k]);
    }
    plan_.Backward();
    optimizer_.Apply(plan_.parameters(), plan_.gradients(),
                     ScheduleFactor(recipe_.schedule(), progress));
    average_.Note(plan_.parameters());
    operations_ +=
        kOperationsPerParameter * static_cast<double>(plan_.parameters().size() * batch.size());
  }

  void Check() {
    checks_ = std::max(checks_ + 1, static_cast<int>(progress_ * total_checks_));
    // By the schedule's end the steps have settled, and an average would only lag behind.
    const std::span<const float> state =
        progress_ < 1 ? average_.Of(plan_.parameters()) : plan_.parameters();
    // A refit can only be checked for having diverged.
    const double loss = refit_ ? kernels::SquaredNorm(state)
                               : judge_.Score(ApplyLink(model_.link, target_,
                                                        plan_.Predict(state, held_out_features_)));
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

  const v1::NetRecipe recipe_;
  const std::optional<v1::Steps> refit_;
  const v1::Head& target_;
  FoldModel model_;
  Plan plan_;
  Optimizer optimizer_;
  WeightAverage average_;
  const std::unique_ptr<Head> head_;
  const Matrix<float> features_;
  const Matrix<float> held_out_features_;
  const Targets targets_;
  HeldOutJudge judge_;

  Random random_;
  std::vector<Row> order_;
  size_t next_;
  std::vector<double> logits_;  // Of one example, as is the gradient.
  std::vector<double> gradient_;

  const double total_steps_;
  const int total_checks_;
  double steps_ = 0;
  double progress_ = 0;  // Through the schedule, from 0 to 1.
  int checks_ = 0;
  double operations_ = 0;
  bool done_ = false;

  double best_loss_ = std::numeric_limits<double>::infinity();
  std::vector<float> best_parameters_;
  double best_at_ = 0;
  int checks_since_best_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Trainer>> StartNet(const v1::NetRecipe& recipe, const v1::Link& link,
                                                  const FoldInputs& inputs) {
  ASSIGN_OR_RETURN(const FeatureList derived, DeriveNumbers(recipe.arithmetic(), inputs));
  const NetInputs net_inputs =
      FitNetInputs(inputs.store, inputs.training, {recipe.max_one_hot(), recipe.ranks(), derived});
  Net net{BuildMlp(recipe, net_inputs, inputs.dataset().head)};
  const Plan::Shape shape{
      .features = net_inputs.features.width(),
      .batch_size = static_cast<int>(std::min<size_t>(recipe.batch_size(), inputs.training.size())),
      .trainable = true};
  ASSIGN_OR_RETURN(Plan plan, Plan::Compile(net.graph, shape));
  return std::make_unique<NetTrainer>(
      recipe, inputs, net_inputs.features,
      FoldModel{net_inputs.features.Serialize(), std::move(net), link}, std::move(plan));
}

}  // namespace accrete
