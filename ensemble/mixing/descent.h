#ifndef ACCRETE_ENSEMBLE_MIXING_DESCENT_H_
#define ACCRETE_ENSEMBLE_MIXING_DESCENT_H_

#include <optional>
#include <span>

#include "ensemble/mixing/mixture.h"

namespace accrete {

// AdaNet's bias-corrected exponential moving average.
class MovingAverage {
 public:
  explicit MovingAverage(double decay) : decay_(decay) {}

  void Add(double value) {
    biased_ = decay_ * biased_ + (1 - decay_) * value;
    weight_ = decay_ * weight_ + (1 - decay_);
  }
  double value() const { return biased_ / weight_; }

 private:
  double decay_;
  double biased_ = 0;
  double weight_ = 0;
};

// One mixture's part in the batches of a mix task.
struct Runner {
  Mixture* mixture = nullptr;
  bool learns = false;        // By its ensembler's optimiser.
  std::optional<int> unseen;  // A part of the rows: it sees only those that may inform that one.
  double moving_average = 0;  // Of its loss plus its penalty, before each step.
};

// Takes them all through the same batches of `outputs`, whose rows have these `parts`. The result
// does not depend on the threads.
void RunBatches(const v1::MixTask& task, const MixInputs& inputs, const Outputs& outputs,
                std::span<const int> parts, std::span<Runner> runners);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MIXING_DESCENT_H_
