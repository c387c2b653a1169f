#include "subnetworks/heads/head.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <vector>

namespace accrete {
namespace {

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

class BinaryHead : public Head {
 public:
  explicit BinaryHead(const v1::Head& head) : prior_(PriorLogits(head).front()) {}

  int width() const override { return 1; }
  int prediction_width() const override { return 2; }

  double Loss(std::span<const double> logits, double label) const override {
    const double against = (1 - 2 * label) * (prior_ + logits[0]);
    return std::max(against, 0.0) + std::log1p(std::exp(-std::abs(against)));
  }

  void Gradient(std::span<const double> logits, double label,
                std::span<double> gradient) const override {
    gradient[0] = Sigmoid(prior_ + logits[0]) - label;
  }

  void ApplyCurvatureRoot(std::span<const double> logits,
                          std::span<double> directions) const override {
    const double chance = Sigmoid(prior_ + logits[0]);
    for (double& value : directions) value *= std::sqrt(chance * (1 - chance));
  }

  void Predict(std::span<const double> logits, std::span<double> prediction) const override {
    prediction[0] = Sigmoid(-prior_ - logits[0]);
    prediction[1] = Sigmoid(prior_ + logits[0]);
  }

 private:
  double prior_;
};

class MulticlassHead : public Head {
 public:
  explicit MulticlassHead(const v1::Head& head) : prior_(PriorLogits(head)) {}

  int width() const override { return static_cast<int>(prior_.size()); }
  int prediction_width() const override { return width(); }

  double Loss(std::span<const double> logits, double label) const override {
    const double peak = Peak(logits);
    double total = 0;
    for (size_t k = 0; k < prior_.size(); ++k) total += std::exp(prior_[k] + logits[k] - peak);
    const auto truth = static_cast<size_t>(label);
    return std::log(total) + peak - prior_[truth] - logits[truth];
  }

  void Gradient(std::span<const double> logits, double label,
                std::span<double> gradient) const override {
    Predict(logits, gradient);
    gradient[static_cast<size_t>(label)] -= 1;
  }

  // With H = diag(p) - pp', u'Hv is the covariance of u and v under p.
  void ApplyCurvatureRoot(std::span<const double> logits,
                          std::span<double> directions) const override {
    std::vector<double> chances(prior_.size());
    Predict(logits, chances);
    std::vector<double> roots(chances.size());
    std::ranges::transform(chances, roots.begin(), [](double chance) { return std::sqrt(chance); });
    for (size_t start = 0; start < directions.size(); start += chances.size()) {
      const std::span<double> direction = directions.subspan(start, chances.size());
      const double mean =
          std::transform_reduce(chances.begin(), chances.end(), direction.begin(), 0.0);
      for (size_t k = 0; k < chances.size(); ++k) direction[k] = roots[k] * (direction[k] - mean);
    }
  }

  void Predict(std::span<const double> logits, std::span<double> prediction) const override {
    const double peak = Peak(logits);
    double total = 0;
    for (size_t k = 0; k < prior_.size(); ++k) {
      prediction[k] = std::exp(prior_[k] + logits[k] - peak);
      total += prediction[k];
    }
    for (double& chance : prediction) chance /= total;
  }

 private:
  double Peak(std::span<const double> logits) const {
    double peak = -std::numeric_limits<double>::infinity();
    for (size_t k = 0; k < prior_.size(); ++k) peak = std::max(peak, prior_[k] + logits[k]);
    return peak;
  }

  std::vector<double> prior_;
};

class RegressionHead : public Head {
 public:
  explicit RegressionHead(const v1::Head& head)
      : mean_(head.mean()), deviation_(head.deviation()) {}

  int width() const override { return 1; }
  int prediction_width() const override { return 1; }

  double Loss(std::span<const double> logits, double label) const override {
    const double error = logits[0] - (label - mean_) / deviation_;
    return error * error;
  }

  void Gradient(std::span<const double> logits, double label,
                std::span<double> gradient) const override {
    gradient[0] = 2 * (logits[0] - (label - mean_) / deviation_);
  }

  void ApplyCurvatureRoot(std::span<const double> /*logits*/,
                          std::span<double> directions) const override {
    for (double& value : directions) value *= std::numbers::sqrt2;
  }

  void Predict(std::span<const double> logits, std::span<double> prediction) const override {
    prediction[0] = mean_ + deviation_ * logits[0];
  }

 private:
  double mean_;
  double deviation_;
};

}  // namespace

std::unique_ptr<Head> MakeHead(const v1::Head& head) {
  if (head.kind() == v1::Head::BINARY) return std::make_unique<BinaryHead>(head);
  if (head.kind() == v1::Head::MULTICLASS) return std::make_unique<MulticlassHead>(head);
  return std::make_unique<RegressionHead>(head);
}

int LogitWidth(const v1::Head& head) {
  return head.kind() == v1::Head::MULTICLASS ? head.classes_size() : 1;
}

std::vector<double> PriorLogits(const v1::Head& head) {
  if (head.kind() == v1::Head::REGRESSION) return {0};
  if (head.kind() == v1::Head::BINARY)
    return {std::log(head.class_shares(1) / head.class_shares(0))};
  std::vector<double> logits;
  for (const double share : head.class_shares()) logits.push_back(std::log(share));
  return logits;
}

double MeanLoss(const Head& head, std::span<const float> logits, const Targets& targets) {
  std::vector<double> example(head.width());
  double loss = 0;
  double weight = 0;
  for (size_t row = 0; row < targets.size(); ++row) {
    std::ranges::copy(logits.subspan(row * example.size(), example.size()), example.begin());
    loss += targets.weights[row] * head.Loss(example, targets.labels[row]);
    weight += targets.weights[row];
  }
  return loss / weight;
}

size_t LikeliestClass(std::span<const double> chances) {
  return std::ranges::max_element(chances) - chances.begin();
}

Matrix<double> PredictAll(const Head& head, const Matrix<double>& logits) {
  Matrix<double> predictions(logits.rows(), head.prediction_width());
  for (size_t row = 0; row < logits.rows(); ++row) head.Predict(logits[row], predictions[row]);
  return predictions;
}

}  // namespace accrete
