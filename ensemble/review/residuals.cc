#include "ensemble/review/residuals.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "ensemble/model/answers.h"
#include "ensemble/review/bins.h"

namespace accrete {
namespace {

constexpr int kMostBins = 20;
constexpr int kBars = 30;

struct Miss {
  double key = 0;  // The prediction.
  double weight = 0;
  double residual = 0;
};

// The misses ascend by residual, and weigh this much.
double QuantileOf(std::span<const Miss> misses, double weight, double level) {
  double below = 0;
  for (const Miss& miss : misses) {
    if ((below += miss.weight) >= level * weight) return miss.residual;
  }
  return misses.back().residual;
}

v1::Residuals::Bin SumUp(std::span<Miss> misses) {
  double weight = 0;
  double prediction = 0;
  double residual = 0;
  for (const Miss& miss : misses) {
    weight += miss.weight;
    prediction += miss.weight * miss.key;
    residual += miss.weight * miss.residual;
  }
  std::ranges::stable_sort(misses, {}, &Miss::residual);
  v1::Residuals::Bin bin;
  bin.set_mean_prediction(prediction / weight);
  bin.set_mean_label((prediction + residual) / weight);
  bin.set_low(QuantileOf(misses, weight, 0.1));
  bin.set_median(QuantileOf(misses, weight, 0.5));
  bin.set_high(QuantileOf(misses, weight, 0.9));
  return bin;
}

// The least of 1, 2 or 5 times a power of ten that is at least `width`.
double RoundUp(double width) {
  const double power = std::pow(10, std::floor(std::log10(width)));
  return power * (width <= power ? 1 : width <= 2 * power ? 2 : width <= 5 * power ? 5 : 10);
}

// Its edges are round numbers, and a few far misses do not stretch it.
void AddHistogram(std::span<Miss> misses, v1::Residuals& residuals) {
  std::ranges::stable_sort(misses, {}, &Miss::residual);
  const double low = QuantileOf(misses, 1, 0.005);
  const double high = QuantileOf(misses, 1, 0.995);
  const double width = RoundUp(std::max({(high - low) / kBars, 1e-9 * std::abs(high), 1e-300}));
  if (!std::isfinite(width)) return;
  const double first = std::floor(low / width);
  const double bars = std::floor(high / width) - first + 1;
  std::vector<double> shares(static_cast<size_t>(bars));
  for (const Miss& miss : misses) {
    const double bar = std::clamp(std::floor(miss.residual / width) - first, 0.0, bars - 1);
    shares[static_cast<size_t>(bar)] += miss.weight;
  }
  for (const double share : shares) residuals.add_shares(static_cast<float>(share));
  for (int edge = 0; edge <= std::ssize(shares); ++edge)
    residuals.add_edges((first + edge) * width);
}

v1::Calibration CalibrateQuantiles(const v1::Head& head, const Matrix<double>& quantiles,
                                   const Targets& targets) {
  v1::Calibration calibration;
  for (int k = 0; k < head.levels_size(); ++k) {
    double below = 0;
    for (size_t row = 0; row < targets.size(); ++row)
      below += targets.labels[row] <= quantiles[row][k] ? targets.weights[row] : 0;
    calibration.add_predicted(static_cast<float>(head.levels(k)));
    calibration.add_observed(static_cast<float>(below));
    calibration.add_shares(1);
  }
  return calibration;
}

}  // namespace

void ReviewNumbers(const v1::Head& head, const Matrix<double>& predictions, const Targets& targets,
                   v1::HeadReview& review) {
  const bool has_levels = head.kind() == v1::Head::QUANTILE;
  const int answer = has_levels ? MiddleQuantile(head) : 0;
  std::vector<Miss> misses;
  for (size_t row = 0; row < targets.size(); ++row) {
    const double prediction = predictions[row][answer];
    misses.push_back({prediction, targets.weights[row], targets.labels[row] - prediction});
  }
  std::ranges::stable_sort(misses, {}, &Miss::key);
  v1::Residuals& residuals = *review.mutable_residuals();
  for (const std::span<Miss> bin : SplitIntoBins(std::span(misses), kMostBins))
    *residuals.add_bins() = SumUp(bin);
  AddHistogram(misses, residuals);
  if (has_levels) *review.mutable_calibration() = CalibrateQuantiles(head, predictions, targets);
}

}  // namespace accrete
