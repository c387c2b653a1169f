#include "subnetworks/heads/decision.h"

#include <algorithm>
#include <cmath>

namespace accrete {
namespace {

// What predicting class k stands to lose against the right decision. It is never negative.
double ExpectedRegret(const v1::Decision& decision, std::span<const double> chances, int k) {
  const int classes = static_cast<int>(chances.size());
  double regret = 0;
  for (int actual = 0; actual < classes; ++actual) {
    regret += chances[actual] *
              (decision.costs(actual * classes + k) - decision.costs(actual * classes + actual));
  }
  return regret;
}

double Merit(const v1::Decision& decision, std::span<const double> chances, int k) {
  if (!decision.costs().empty()) return -ExpectedRegret(decision, chances, k);
  return decision.factors().empty() ? chances[k]
                                    : decision.factors(k) * chances[k] + decision.offsets(k);
}

// The first of the classes with the most merit, other than `barred`.
int Best(const v1::Decision& decision, std::span<const double> chances, int barred) {
  int best = barred == 0 ? 1 : 0;
  double most = -HUGE_VAL;
  for (int k = 0; k < std::ssize(chances); ++k) {
    const double merit = Merit(decision, chances, k);
    if (k == barred || !(merit > most)) continue;
    best = k;
    most = merit;
  }
  return best;
}

double LesserOverGreater(double one, double other) {
  return one == other ? 1 : std::min(one, other) / std::max(one, other);
}

}  // namespace

int Decide(const v1::Decision& decision, std::span<const double> chances) {
  if (decision.has_threshold()) return chances[1] >= decision.threshold() ? 1 : 0;
  return Best(decision, chances, /*barred=*/-1);
}

double Closeness(const v1::Decision& decision, std::span<const double> chances) {
  if (const double threshold = decision.threshold(); decision.has_threshold())
    return LesserOverGreater(chances[1] * (1 - threshold), chances[0] * threshold);
  const int first = Decide(decision, chances);
  // Merits count from the least that any class can have.
  const double floor = decision.offsets().empty() ? 0 : std::ranges::min(decision.offsets());
  return LesserOverGreater(
      std::abs(Merit(decision, chances, first) - floor),
      std::abs(Merit(decision, chances, Best(decision, chances, first)) - floor));
}

}  // namespace accrete
