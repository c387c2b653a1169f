#ifndef ACCRETE_ENSEMBLE_EXPLAIN_SHARES_H_
#define ACCRETE_ENSEMBLE_EXPLAIN_SHARES_H_

#include <algorithm>
#include <functional>
#include <vector>

#include "base/matrix.h"

namespace accrete {

// The most rows that are explained together.
inline constexpr int kExplainedAtOnce = 64;

// One number for each row, split into a base and a contribution of each input.
struct Shares {
  Shares(size_t rows, size_t inputs) : bases(rows), contributions(rows, inputs) {}

  void Add(const Shares& more) {
    std::ranges::transform(bases, more.bases, bases.begin(), std::plus());
    std::ranges::transform(contributions.values(), more.contributions.values(),
                           contributions.values().begin(), std::plus());
  }

  std::vector<double> bases;
  Matrix<double> contributions;
};

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_EXPLAIN_SHARES_H_
