#include "ensemble/mixing/descent.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <vector>

#include "base/clock.h"
#include "base/random.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/training/batches.h"
#include "subnetworks/training/optimizer.h"
#include "table/split/folds.h"

namespace accrete {
namespace {

std::vector<Plan::Segment> SegmentsOf(Mixture& mixture) {
  const size_t weights = mixture.weight_count();
  std::vector<Plan::Segment> segments = {{0, weights, /*decays=*/true}};
  if (mixture.values().size() > weights)
    segments.push_back({weights, mixture.values().size() - weights});
  return segments;
}

class Stepper {
 public:
  Stepper(const v1::MixTask& task, const Head& head, std::span<const int> parts, Runner& runner,
          Batches batches)
      : task_(task),
        head_(head),
        parts_(parts),
        runner_(runner),
        mixture_(*runner.mixture),
        batches_(std::move(batches)),
        optimizer_(mixture_.options().optimizer(), SegmentsOf(mixture_)),
        average_(task.selection().moving_average().adanet_loss_decay()),
        logits_(head.width()),
        slopes_(head.width()),
        gradient_(mixture_.values().size()) {}

  // `time_used` is as for a Trainer.
  void Step(int64_t step, double time_used, const Outputs& outputs) {
    const Targets& targets = outputs.targets;
    std::ranges::fill(gradient_, 0.0);
    double loss = 0;
    double weight = 0;
    for (const Row row : batches_.Of(step)) {
      if (runner_.unseen && !MayInform(targets, parts_[row], *runner_.unseen)) continue;
      mixture_.Combine(outputs, row, logits_);
      loss += targets.weights[row] * head_.Loss(logits_, targets.of(row));
      weight += targets.weights[row];
      if (!runner_.learns) continue;
      head_.Gradient(logits_, targets.of(row), slopes_);
      for (double& slope : slopes_) slope *= targets.weights[row];
      mixture_.AddGradient(outputs, row, slopes_, gradient_);
    }
    if (weight == 0) return;
    average_.Add(loss / weight + mixture_.Penalty());
    runner_.moving_average = average_.value();
    if (!runner_.learns) return;
    for (double& slope : gradient_) slope /= weight;
    mixture_.AddPenaltyGradient(gradient_);
    Descend(std::max(static_cast<double>(step) / task_.mixing().steps(), time_used));
  }

 private:
  void Descend(double progress) {
    const auto& options = mixture_.options();
    const std::span<double> values = mixture_.values();
    float_values_.assign(values.begin(), values.end());
    float_gradient_.assign(gradient_.begin(), gradient_.end());
    optimizer_.Apply(float_values_, float_gradient_, ScheduleFactor(options.schedule(), progress));
    std::ranges::copy(float_values_, values.begin());
    if (options.negative() || options.weights() == options.MATRIX) return;
    for (double& weight : values.first(mixture_.weight_count())) weight = weight <= 0 ? 0 : weight;
  }

  const v1::MixTask& task_;
  const Head& head_;
  std::span<const int> parts_;
  Runner& runner_;
  Mixture& mixture_;
  Batches batches_;
  Optimizer optimizer_;
  MovingAverage average_;
  std::vector<double> logits_;  // Of one row, as are the slopes.
  std::vector<double> slopes_;
  std::vector<double> gradient_;
  std::vector<float> float_values_;
  std::vector<float> float_gradient_;
};

}  // namespace

void RunBatches(const v1::MixTask& task, const MixInputs& inputs, const Outputs& outputs,
                std::span<const int> parts, std::span<Runner> runners) {
  if (runners.empty()) return;
  const std::unique_ptr<Head> head = MakeHead(inputs.head);
  const size_t rows = outputs.targets.size();
  const Batches batches(rows, std::min<size_t>(task.mixing().batch_size(), rows),
                        DeriveSeed(task.seed(), "batches"));
  std::vector<Stepper> steppers;
  for (Runner& runner : runners) steppers.emplace_back(task, *head, parts, runner, batches);

  constexpr int64_t kStepsBetweenLooksAtTheClock = 64;
  const int64_t steps = task.mixing().steps();
  const double start = SteadySeconds();
  Outputs noisy;
  for (int64_t first = 0, end = 0; first < steps; first = end) {
    const double time_used = task.seconds() > 0 ? (SteadySeconds() - start) / task.seconds() : 0;
    if (first > 0 && time_used >= 1) return;
    end = std::min(first + kStepsBetweenLooksAtTheClock, steps);
    if (inputs.drop_out) {
      // An epoch has each row once, so dropout is drawn for all of its batches together.
      const int64_t into_epoch = first % batches.per_epoch();
      if (into_epoch == 0) noisy = inputs.drop_out(DeriveSeed(task.seed(), first));
      end = std::min(end, first - into_epoch + batches.per_epoch());
    }
    tbb::parallel_for(size_t{0}, steppers.size(), [&](size_t place) {
      for (int64_t step = first; step < end; ++step)
        steppers[place].Step(step, std::min(time_used, 1.0), inputs.drop_out ? noisy : outputs);
    });
  }
}

}  // namespace accrete
