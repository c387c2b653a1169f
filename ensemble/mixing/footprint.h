#ifndef ACCRETE_ENSEMBLE_MIXING_FOOTPRINT_H_
#define ACCRETE_ENSEMBLE_MIXING_FOOTPRINT_H_

#include <algorithm>

namespace accrete {

// How much members take of a job's bounds on the model, where 1 is all. Without a bound it is 0.
struct Footprint {
  // The complexity term charges this share of the loss for a member that takes all of a bound, so
  // that one which adds next to nothing does not make the model larger and slower.
  static constexpr double kCharge = 1e-3;

  Footprint& operator+=(const Footprint& other) {
    size += other.size;
    latency += other.latency;
    return *this;
  }
  double share() const { return std::max(size, latency); }
  bool fits() const { return share() <= 1; }

  double size = 0;
  double latency = 0;
};

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MIXING_FOOTPRINT_H_
