#ifndef ACCRETE_SUBNETWORKS_TRAINING_OPTIMIZER_H_
#define ACCRETE_SUBNETWORKS_TRAINING_OPTIMIZER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "accrete/v1/spec.pb.h"
#include "subnetworks/net/plan.h"
#include "subnetworks/training/checkpoint.h"

namespace accrete {

// The learning rate over its peak, at `progress` from 0 to 1.
double ScheduleFactor(const v1::ScheduleSpec& schedule, double progress);

// What brings a gradient within the spec's clip_norm.
float ClipFactor(const v1::OptimizerSpec& spec, std::span<const float> gradients);

// Holds the running averages of one parameter vector.
class Optimizer {
 public:
  // One that goes on after some steps also needs their averages, in means() and squares().
  Optimizer(v1::OptimizerSpec spec, std::span<const Plan::Segment> segments,
            int64_t steps_taken = 0);

  std::span<float> means() { return means_; }
  std::span<float> squares() { return squares_; }

  // One step at `rate_factor` times the peak rate. It allocates nothing.
  void Apply(std::span<float> parameters, std::span<const float> gradients, double rate_factor);

  void Carry(Checkpoint& checkpoint) {
    checkpoint.Carry(std::span(means_), std::span(squares_), beta1_power_, beta2_power_);
  }

 private:
  v1::OptimizerSpec spec_;
  std::vector<Plan::Segment> segments_;
  std::vector<float> means_;
  std::vector<float> squares_;
  // The betas to the power of the step, for Adam's bias correction.
  double beta1_power_;
  double beta2_power_;
};

// A moving average of a parameter vector, over about the latest `share` of the steps so far.
class WeightAverage {
 public:
  explicit WeightAverage(double share) : share_(share) {}

  // The parameters after this many steps. It reads only a few of them in each window.
  void Note(std::span<const float> parameters, int64_t steps);
  // The average up to these latest parameters. With a share of 0 they are their own.
  std::span<const float> Of(std::span<const float> parameters);

  void Carry(Checkpoint& checkpoint) { checkpoint.Carry(steps_, steps_read_, average_); }

 private:
  double share_;
  double steps_ = 0;
  double steps_read_ = 0;
  std::vector<float> average_;
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_OPTIMIZER_H_
