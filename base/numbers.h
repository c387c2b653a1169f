#ifndef ACCRETE_BASE_NUMBERS_H_
#define ACCRETE_BASE_NUMBERS_H_

#include <cmath>
#include <numeric>
#include <ranges>

namespace accrete {

// Infinity and NaN are not.
inline bool IsPositive(double value) { return value > 0 && std::isfinite(value); }

// From first to last, so that it rounds alike everywhere.
double Sum(const std::ranges::range auto& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace accrete

#endif  // ACCRETE_BASE_NUMBERS_H_
