#include "ensemble/metrics/bootstrap.h"

#include <tbb/parallel_for.h>

#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "base/numbers.h"
#include "base/random.h"

namespace accrete {
namespace {

// A draw that leaves the figure undefined, such as one without events, does not count.
double Deviation(const std::vector<std::vector<double>>& draws, size_t figure) {
  std::vector<double> values;
  for (const std::vector<double>& draw : draws) {
    if (std::isfinite(draw[figure])) values.push_back(draw[figure]);
  }
  if (2 * values.size() < draws.size()) return kGap;
  const auto count = static_cast<double>(values.size());
  const double mean = Sum(values) / count;
  double norm = 0;
  for (const double value : values) norm = std::hypot(norm, value - mean);
  return norm / std::sqrt(count - 1);
}

}  // namespace

Uncertainty Bootstrap(const Targets& targets, int draws, const Statistics& statistics) {
  absl::flat_hash_map<uint32_t, uint32_t> places(targets.size());
  std::vector<uint32_t> units(targets.size());
  for (size_t row = 0; row < units.size(); ++row)
    units[row] = places.emplace(targets.unit(row), places.size()).first->second;

  std::vector<std::vector<double>> figures(draws);
  tbb::parallel_for(0, draws, [&](int draw) {
    Random random(DeriveSeed(DeriveSeed(0, "bootstrap"), draw));
    std::vector<uint32_t> times(places.size());
    for (size_t i = 0; i < times.size(); ++i) ++times[random.Below(times.size())];
    std::vector<double> weights = targets.weights;
    for (size_t row = 0; row < weights.size(); ++row) weights[row] *= times[units[row]];
    figures[draw] = statistics(weights);
  });

  Uncertainty uncertainty{.units = places.size()};
  const auto count = static_cast<double>(places.size());
  // Draws from few units vary less than fresh units would.
  for (size_t figure = 0; figure < figures.front().size(); ++figure)
    uncertainty.standard_errors.push_back(
        count > 1 ? Deviation(figures, figure) * std::sqrt(count / (count - 1)) : kGap);
  return uncertainty;
}

double Reach95(size_t units) {
  if (units <= 3) return units == 3 ? 4.303 : 12.706;
  // The Cornish-Fisher expansion, which is within 0.2% from three degrees of freedom.
  const double x = 1 / static_cast<double>(units - 1);
  return 1.959964 + x * (2.372272 + x * (2.822499 + x * (2.555850 + x * 1.589535)));
}

}  // namespace accrete
