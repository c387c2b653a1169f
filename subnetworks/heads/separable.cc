#include "subnetworks/heads/separable.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "table/heads.h"

namespace accrete {
namespace {

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double Softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

// Each of these terms takes a logit and its label.

struct LogLoss {
  double Loss(double logit, double label) const {
    return Softplus((1 - 2 * label) * (prior + logit));
  }
  double Slope(double logit, double label) const { return Predict(logit) - label; }
  double Curvature(double logit, double /*label*/) const {
    const double chance = Predict(logit);
    return chance * (1 - chance);
  }
  double SafeCurvature(double logit, double label) const { return Curvature(logit, label); }
  double Predict(double logit) const { return Sigmoid(prior + logit); }

  double prior = 0;
};

struct SquaredError {
  double Loss(double logit, double label) const {
    const double error = logit - (label - mean) / deviation;
    return error * error;
  }
  double Slope(double logit, double label) const {
    return 2 * (logit - (label - mean) / deviation);
  }
  double Curvature(double /*logit*/, double /*label*/) const { return 2; }
  double SafeCurvature(double logit, double label) const { return Curvature(logit, label); }
  double Predict(double logit) const { return mean + deviation * logit; }

  double mean = 0;
  double deviation = 1;
};

// The same for the log of one more than the label.
struct SquaredLogError {
  double Loss(double logit, double label) const { return logs.Loss(logit, std::log1p(label)); }
  double Slope(double logit, double label) const { return logs.Slope(logit, std::log1p(label)); }
  double Curvature(double logit, double label) const { return logs.Curvature(logit, label); }
  double SafeCurvature(double logit, double label) const { return Curvature(logit, label); }
  double Predict(double logit) const {
    return std::expm1(std::clamp(logs.Predict(logit), 0.0, kLargestLog));
  }

  SquaredError logs;
};

// In deviations, with its corner rounded so that mixing can take Newton steps.
struct AbsoluteError {
  static constexpr double kCorner = kAbsoluteCorner;

  double Error(double logit, double label) const { return logit - (label - median) / deviation; }
  static double Rounded(double error) { return std::sqrt(error * error + kCorner * kCorner); }
  double Loss(double logit, double label) const { return Rounded(Error(logit, label)) - kCorner; }
  double Slope(double logit, double label) const {
    return Error(logit, label) / Rounded(Error(logit, label));
  }
  double Curvature(double logit, double label) const {
    return kCorner * kCorner / std::pow(Rounded(Error(logit, label)), 3);
  }
  double SafeCurvature(double logit, double label) const {
    return AbsoluteCurvature(Error(logit, label));
  }
  double Predict(double logit) const { return median + deviation * logit; }

  double median = 0;
  double deviation = 1;
};

// Half the deviance, over the label's mean.
struct PoissonLoss {
  static double Ratio(double logit) { return std::exp(std::min(logit, kLargestPoissonLogit)); }

  double Loss(double logit, double label) const {
    const double wanted = label / mean;
    return Ratio(logit) - wanted +
           (wanted > 0 ? wanted * (std::log(wanted) - std::min(logit, kLargestPoissonLogit)) : 0);
  }
  double Slope(double logit, double label) const { return Ratio(logit) - label / mean; }
  double Curvature(double logit, double /*label*/) const { return Ratio(logit); }
  // A Newton step from far below would overshoot by orders of magnitude.
  double SafeCurvature(double logit, double label) const {
    return std::max(Ratio(logit), label / mean / 3);
  }
  double Predict(double logit) const { return mean * Ratio(logit); }

  double mean = 1;
};

// The pinball loss in deviations, with its corner rounded so that mixing can take Newton steps.
struct Pinball {
  static constexpr double kCorner = 0.005;

  double Excess(double logit, double label) const { return logit - (label - prior) / deviation; }
  double Loss(double logit, double label) const {
    const double excess = Excess(logit, label);
    return kCorner * Softplus(excess / kCorner) - level * excess;
  }
  double Slope(double logit, double label) const {
    return Sigmoid(Excess(logit, label) / kCorner) - level;
  }
  double Curvature(double logit, double label) const {
    const double above = Sigmoid(Excess(logit, label) / kCorner);
    return above * (1 - above) / kCorner;
  }
  double SafeCurvature(double /*logit*/, double /*label*/) const {
    return 2 * std::sqrt(level * (1 - level));
  }
  double Predict(double logit) const { return prior + deviation * logit; }

  double level = 0.5;
  double prior = 0;
  double deviation = 1;
};

template <typename Term>
class SeparableHead : public Head {
 public:
  explicit SeparableHead(std::vector<Term> terms)
      : terms_(std::move(terms)), share_(1 / static_cast<double>(terms_.size())) {}

  int width() const override { return static_cast<int>(terms_.size()); }
  int prediction_width() const override { return width(); }

  double Loss(std::span<const double> logits, Labels labels) const override {
    double loss = 0;
    for (size_t k = 0; k < terms_.size(); ++k) loss += terms_[k].Loss(logits[k], At(labels, k));
    return share_ * loss;
  }

  void Gradient(std::span<const double> logits, Labels labels,
                std::span<double> gradient) const override {
    for (size_t k = 0; k < terms_.size(); ++k)
      gradient[k] = share_ * terms_[k].Slope(logits[k], At(labels, k));
  }

  void GradientTowards(std::span<const double> logits, std::span<const double> teacher,
                       std::span<double> gradient) const override {
    for (size_t k = 0; k < terms_.size(); ++k) {
      const double label = terms_[k].Predict(teacher[k]);
      // The second slope is 0, but for a quantile, where this takes its tilt out.
      gradient[k] =
          share_ * (terms_[k].Slope(logits[k], label) - terms_[k].Slope(teacher[k], label));
    }
  }

  void ApplyCurvatureRoot(std::span<const double> logits, Labels labels,
                          std::span<double> directions) const override {
    for (size_t k = 0; k < terms_.size(); ++k) {
      const double root = std::sqrt(share_ * terms_[k].Curvature(logits[k], At(labels, k)));
      for (size_t place = k; place < directions.size(); place += terms_.size())
        directions[place] *= root;
    }
  }

  void BoostingStep(std::span<const double> logits, Labels labels, std::span<double> gradient,
                    std::span<double> curvature) const override {
    for (size_t k = 0; k < terms_.size(); ++k) {
      gradient[k] = terms_[k].Slope(logits[k], At(labels, k));
      curvature[k] = terms_[k].SafeCurvature(logits[k], At(labels, k));
    }
  }

  void Predict(std::span<const double> logits, std::span<double> prediction) const override {
    for (size_t k = 0; k < terms_.size(); ++k) prediction[k] = terms_[k].Predict(logits[k]);
  }

 private:
  // Quantiles share one label.
  static double At(Labels labels, size_t k) { return labels[std::min(k, labels.size() - 1)]; }

  std::vector<Term> terms_;
  double share_;
};

class BinaryHead : public SeparableHead<LogLoss> {
 public:
  explicit BinaryHead(double prior) : SeparableHead(std::vector{LogLoss{prior}}), prior_(prior) {}

  int prediction_width() const override { return 2; }
  void Predict(std::span<const double> logits, std::span<double> prediction) const override {
    prediction[0] = Sigmoid(-prior_ - logits[0]);
    prediction[1] = Sigmoid(prior_ + logits[0]);
  }

 private:
  double prior_;
};

// Sorting uncrosses the quantiles under any mixture weights, and never raises their loss.
class QuantileHead : public SeparableHead<Pinball> {
 public:
  using SeparableHead::SeparableHead;

  void Predict(std::span<const double> logits, std::span<double> prediction) const override {
    SeparableHead::Predict(logits, prediction);
    std::ranges::sort(prediction, [](double one, double other) {
      return std::pair(std::isnan(one), one) < std::pair(std::isnan(other), other);
    });
  }
};

template <typename Term>
std::unique_ptr<Head> HeadOf(std::vector<Term> terms) {
  return std::make_unique<SeparableHead<Term>>(std::move(terms));
}

}  // namespace

double AbsoluteCurvature(double error) { return 1 / (std::abs(error) + 0.1); }

std::unique_ptr<Head> MakeSeparableHead(const v1::Head& head) {
  if (FitsMedian(head)) return HeadOf(std::vector{AbsoluteError{head.mean(), head.deviation()}});
  if (FitsLog(head)) return HeadOf(std::vector{SquaredLogError{{head.mean(), head.deviation()}}});
  if (head.kind() == v1::Head::BINARY) return std::make_unique<BinaryHead>(PriorLogits(head)[0]);
  if (head.kind() == v1::Head::POISSON) return HeadOf(std::vector{PoissonLoss{head.mean()}});
  if (head.kind() == v1::Head::MULTILABEL) {
    std::vector<LogLoss> tags;
    for (const double prior : PriorLogits(head)) tags.push_back({prior});
    return HeadOf(std::move(tags));
  }
  if (head.kind() != v1::Head::QUANTILE)
    return HeadOf(std::vector{SquaredError{head.mean(), head.deviation()}});
  std::vector<Pinball> levels(head.levels_size());
  for (int k = 0; k < head.levels_size(); ++k)
    levels[k] = {head.levels(k), head.prior_quantiles(k), head.deviation()};
  return std::make_unique<QuantileHead>(std::move(levels));
}

}  // namespace accrete
