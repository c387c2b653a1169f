#include "table/encode/number_features.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.h"

namespace accrete {

std::vector<double> SortedNumbers(std::span<const double> cells, Rows rows) {
  constexpr size_t kSample = 50'000;
  std::vector<double> numbers;
  const auto add = [&](Row row) {
    if (!std::isnan(cells[row])) numbers.push_back(cells[row]);
  };
  if (rows.size() > kSample) {
    // One row from each stretch, which reads the cells in order.
    Random random(0);
    for (size_t i = 0; i < kSample; ++i)
      add(rows[(i * rows.size() + random.Below(rows.size())) / kSample]);
  }
  // A column that is mostly gaps needs all that it has.
  if (numbers.size() < kSample / 10) {
    numbers.clear();
    std::ranges::for_each(rows, add);
  }
  std::ranges::sort(numbers);
  return numbers;
}

v1::Feature::Scaled FitScale(std::span<const double> sorted) {
  v1::Feature::Scaled scaled;
  const size_t last = sorted.size() - 1;
  scaled.set_center(sorted[last / 2]);
  double spread = sorted[last - last / 4] - sorted[last / 4];
  // Where most values are equal, the typical distance of the others sets the scale.
  if (spread == 0) {
    std::vector<double> distances;
    for (const double value : sorted) {
      if (value != scaled.center()) distances.push_back(std::abs(value - scaled.center()));
    }
    std::ranges::sort(distances);
    if (!distances.empty()) spread = distances[distances.size() / 2];
  }
  scaled.set_spread(spread > 0 && std::isfinite(spread) ? spread : 1);
  return scaled;
}

// A score is the logit of the rank, scaled so that the quartiles are 1 apart as in FitScale. Knots
// are evenly spaced in scores, which gives the tails their share.
v1::Feature::Ranked FitRanks(std::span<const double> sorted) {
  constexpr int kSteps = 24;
  constexpr double kWidestLogit = 7;
  const auto count = static_cast<double>(sorted.size());
  v1::Feature::Ranked ranked;
  for (int step = -kSteps; step <= kSteps; ++step) {
    const double knot =
        sorted[static_cast<size_t>(count / (1 + std::exp(-kWidestLogit * step / kSteps)))];
    if (!ranked.knots().empty() && knot == *ranked.knots().rbegin()) continue;
    const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), knot);
    const double rank = static_cast<double>((first - sorted.begin()) + (last - sorted.begin())) / 2;
    ranked.add_knots(knot);
    ranked.add_scores(static_cast<float>(std::log(rank / (count - rank)) / std::log(9)));
  }
  return ranked;
}

v1::Feature::Binned FitBins(std::span<const double> sorted, int bins) {
  std::vector<size_t> steps;  // Where the value changes.
  for (size_t i = 1; i < sorted.size(); ++i) {
    if (sorted[i] != sorted[i - 1]) steps.push_back(i);
  }
  v1::Feature::Binned binned;
  size_t bin_start = 0;
  for (size_t k = 0; k < steps.size(); ++k) {
    const size_t cuts_left = bins - 1 - binned.cuts_size();
    // The rows that remain are shared evenly, so one common value does not use up many bins.
    const bool full = (steps[k] - bin_start) * (cuts_left + 1) >= sorted.size() - bin_start;
    if (!full && steps.size() - k > cuts_left) continue;
    const double below = sorted[steps[k] - 1];
    const double middle = std::midpoint(below, sorted[steps[k]]);
    binned.add_cuts(middle < sorted[steps[k]] ? middle : below);
    bin_start = steps[k];
  }
  return binned;
}

}  // namespace accrete
