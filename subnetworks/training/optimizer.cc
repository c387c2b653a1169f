#include "subnetworks/training/optimizer.h"

#include <cmath>
#include <numbers>
#include <utility>

namespace accrete {
namespace {

using Spec = v1::OptimizerSpec;

// Half a cosine wave from `start` at 0 to `end` at 1.
double Glide(double start, double end, double progress) {
  return std::lerp(start, end, (1 - std::cos(std::numbers::pi * progress)) / 2);
}

}  // namespace

double ScheduleFactor(const v1::ScheduleSpec& schedule, double progress) {
  switch (schedule.kind()) {
    case v1::ScheduleSpec::CONSTANT:
      return 1;
    case v1::ScheduleSpec::EXPONENTIAL:
      return std::pow(schedule.final_factor(), progress);
    case v1::ScheduleSpec::COSINE:
      return Glide(1, schedule.final_factor(), progress);
    case v1::ScheduleSpec::ONE_CYCLE:
      break;
  }
  const double peak_at = schedule.warm_up();
  if (progress < peak_at) return Glide(1.0 / 25, 1, progress / peak_at);
  return Glide(1, schedule.final_factor(), (progress - peak_at) / (1 - peak_at));
}

float ClipFactor(const Spec& spec, std::span<const float> gradients) {
  if (spec.clip_norm() == 0) return 1;
  const double norm = std::sqrt(kernels::SquaredNorm(gradients));
  return norm > spec.clip_norm() ? static_cast<float>(spec.clip_norm() / norm) : 1;
}

Optimizer::Optimizer(Spec spec, std::span<const Plan::Segment> segments, int64_t steps_taken)
    : spec_(std::move(spec)),
      segments_(segments.begin(), segments.end()),
      means_(segments.empty() ? 0 : segments.back().offset + segments.back().size),
      squares_(means_.size()),
      beta1_power_(std::pow(spec_.beta1(), steps_taken)),
      beta2_power_(std::pow(spec_.beta2(), steps_taken)) {}

void Optimizer::Apply(std::span<float> parameters, std::span<const float> gradients,
                      double rate_factor) {
  const Spec::Kind kind = spec_.kind();
  const double rate = spec_.learning_rate() * rate_factor;
  // SGD and RMSProp are momentum and Adam without a memory of the gradient.
  const bool remembers = kind != Spec::SGD && kind != Spec::RMSPROP;
  kernels::Update update{.rate = static_cast<float>(rate),
                         .beta1 = remembers ? static_cast<float>(spec_.beta1()) : 0,
                         .beta2 = static_cast<float>(spec_.beta2()),
                         .epsilon = static_cast<float>(spec_.epsilon())};
  if (kind == Spec::ADAM || kind == Spec::ADAMW) {
    beta1_power_ *= spec_.beta1();
    beta2_power_ *= spec_.beta2();
    const double root = std::sqrt(1 - beta2_power_);
    update.rate = static_cast<float>(rate * root / (1 - beta1_power_));
    update.epsilon = static_cast<float>(spec_.epsilon() * root);
  }
  update.gradient_scale = ClipFactor(spec_, gradients);

  const double step_size = update.rate;
  for (const auto& [offset, size, decays, haste] : segments_) {
    update.rate = static_cast<float>(haste * step_size);
    const double decay = decays ? spec_.weight_decay() : 0;
    if (kind == Spec::ADAMW) {
      update.shrink = static_cast<float>(1 - rate * decay);
    } else {
      update.l2 = static_cast<float>(decay);
    }
    if (kind == Spec::SGD || kind == Spec::MOMENTUM) {
      kernels::MomentumUpdate(update, parameters.subspan(offset, size), &gradients[offset],
                              &means_[offset]);
    } else {
      kernels::AdaptiveUpdate(update, parameters.subspan(offset, size), &gradients[offset],
                              &means_[offset], &squares_[offset]);
    }
  }
}

void WeightAverage::Note(std::span<const float> parameters, int64_t steps) {
  constexpr double kReadsPerWindow = 32;
  steps_ = static_cast<double>(steps);
  if (steps_ - steps_read_ >= 4 + share_ * steps_ / kReadsPerWindow) Of(parameters);
}

std::span<const float> WeightAverage::Of(std::span<const float> parameters) {
  if (share_ == 0) return parameters;
  average_.resize(parameters.size());
  const auto pull = static_cast<float>(1 - std::pow(steps_read_ / steps_, 1 / share_));
  kernels::MoveTowards(parameters, pull, average_.data());
  steps_read_ = steps_;
  return average_;
}

}  // namespace accrete
