#ifndef ACCRETE_SUBNETWORKS_TRAINING_SLOW_COPY_H_
#define ACCRETE_SUBNETWORKS_TRAINING_SLOW_COPY_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "accrete/v1/spec.pb.h"
#include "subnetworks/backends/kernels.h"
#include "subnetworks/training/checkpoint.h"

namespace accrete {

// Parameters that trail those in training, as a moving average or as a copy at every so many steps.
class SlowCopy {
 public:
  SlowCopy(const v1::SlowCopySpec& spec, std::span<const float> initial)
      : decay_(spec.decay()), every_(spec.every()), values_(initial.begin(), initial.end()) {}

  // The parameters after this many steps, which may be several more than the last time.
  void Note(std::span<const float> parameters, int64_t steps) {
    const int64_t due = steps / every_;
    if (due == updates_) return;
    // Until the decay takes over it is a plain mean, so the random start is soon forgotten.
    const double kept = std::min(std::pow(decay_, due - updates_),
                                 static_cast<double>(updates_) / static_cast<double>(due));
    kernels::MoveTowards(parameters, static_cast<float>(1 - kept), values_.data());
    updates_ = due;
  }

  std::span<float> values() { return values_; }
  bool has_learned() const { return updates_ > 0; }

  void Carry(Checkpoint& checkpoint) { checkpoint.Carry(updates_, values()); }

 private:
  double decay_;
  int64_t every_;
  int64_t updates_ = 0;
  std::vector<float> values_;
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_SLOW_COPY_H_
