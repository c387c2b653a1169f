#ifndef ACCRETE_BASE_RANDOM_H_
#define ACCRETE_BASE_RANDOM_H_

#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace accrete {

// A seeded SplitMix64 stream. The distributions are spelled out because those of the standard
// library may change between releases, and with them the bytes of a model.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t Next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  // In [0, 1).
  double Uniform() { return static_cast<double>(Next() >> 11) * 0x1p-53; }
  double Uniform(double low, double high) { return low + (high - low) * Uniform(); }
  size_t Below(size_t bound) { return static_cast<size_t>(Uniform() * static_cast<double>(bound)); }

  double Normal() {
    const double radius = std::sqrt(-2 * std::log(1 - Uniform()));
    return radius * std::cos(2 * std::numbers::pi * Uniform());
  }

  template <typename T>
  void Shuffle(std::vector<T>& values) {
    for (size_t left = values.size(); left > 1; --left) {
      std::swap(values[left - 1], values[Below(left)]);
    }
  }

 private:
  uint64_t state_;
};

// The seed of an independent stream, so that no draw depends on the order in which work runs.
inline uint64_t DeriveSeed(uint64_t seed, uint64_t part) {
  return Random(Random(seed).Next() ^ part).Next();
}

inline uint64_t DeriveSeed(uint64_t seed, absl::string_view purpose) {
  for (const char letter : purpose) seed = DeriveSeed(seed, static_cast<unsigned char>(letter));
  return seed;
}

}  // namespace accrete

#endif  // ACCRETE_BASE_RANDOM_H_
