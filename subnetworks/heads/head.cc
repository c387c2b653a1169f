#include "subnetworks/heads/head.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "subnetworks/heads/separable.h"
#include "subnetworks/heads/tensor_heads.h"

namespace accrete {
namespace {

class MulticlassHead : public Head {
 public:
  explicit MulticlassHead(const v1::Head& head) : prior_(PriorLogits(head)) {}

  int width() const override { return static_cast<int>(prior_.size()); }
  int prediction_width() const override { return width(); }

  double Loss(std::span<const double> logits, Labels labels) const override {
    const double peak = Peak(logits);
    double total = 0;
    for (size_t k = 0; k < prior_.size(); ++k) total += std::exp(prior_[k] + logits[k] - peak);
    const auto truth = static_cast<size_t>(labels[0]);
    return std::log(total) + peak - prior_[truth] - logits[truth];
  }

  void Gradient(std::span<const double> logits, Labels labels,
                std::span<double> gradient) const override {
    Predict(logits, gradient);
    gradient[static_cast<size_t>(labels[0])] -= 1;
  }

  void GradientTowards(std::span<const double> logits, std::span<const double> teacher,
                       std::span<double> gradient) const override {
    Predict(teacher, gradient);
    const double peak = Peak(logits);
    double total = 0;
    for (size_t k = 0; k < prior_.size(); ++k) total += std::exp(prior_[k] + logits[k] - peak);
    for (size_t k = 0; k < prior_.size(); ++k)
      gradient[k] = std::exp(prior_[k] + logits[k] - peak) / total - gradient[k];
  }

  // With H = diag(p) - pp', u'Hv is the covariance of u and v under p.
  void ApplyCurvatureRoot(std::span<const double> logits, Labels /*labels*/,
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

  void BoostingStep(std::span<const double> logits, Labels labels, std::span<double> gradient,
                    std::span<double> curvature) const override {
    Predict(logits, curvature);
    for (double& chance : curvature) chance *= 2 * (1 - chance);
    Gradient(logits, labels, gradient);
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

class JointHead : public Head {
 public:
  explicit JointHead(const v1::Head& head) : width_(LogitWidth(head)) {
    for (const HeadPart& part : PartsOf(head)) {
      std::unique_ptr<Head> own = MakeHead(part.head);
      const Slice predictions{prediction_width_, static_cast<size_t>(own->prediction_width())};
      prediction_width_ += predictions.size;
      parts_.push_back({std::move(own), part.labels, part.logits, predictions,
                        part.head.loss_weight() / part.head.labelled_share(),
                        part.head.loss_weight(), LacksLabels(part.head.kind())});
    }
  }

  int width() const override { return width_; }
  int prediction_width() const override { return static_cast<int>(prediction_width_); }

  double Loss(std::span<const double> logits, Labels labels) const override {
    double loss = 0;
    for (const Part& part : parts_) {
      if (part.IsIn(labels))
        loss += part.factor * part.head->Loss(part.logits.Of(logits), part.labels.Of(labels));
    }
    return loss;
  }

  void Gradient(std::span<const double> logits, Labels labels,
                std::span<double> gradient) const override {
    std::ranges::fill(gradient, 0.0);
    for (const Part& part : parts_) {
      if (!part.IsIn(labels)) continue;
      part.head->Gradient(part.logits.Of(logits), part.labels.Of(labels), part.logits.Of(gradient));
      for (double& slope : part.logits.Of(gradient)) slope *= part.factor;
    }
  }

  void GradientTowards(std::span<const double> logits, std::span<const double> teacher,
                       std::span<double> gradient) const override {
    for (const Part& part : parts_) {
      part.head->GradientTowards(part.logits.Of(logits), part.logits.Of(teacher),
                                 part.logits.Of(gradient));
      for (double& slope : part.logits.Of(gradient)) slope *= part.loss_weight;
    }
  }

  void ApplyCurvatureRoot(std::span<const double> logits, Labels labels,
                          std::span<double> directions) const override {
    for (size_t start = 0; start < directions.size(); start += width_) {
      for (const Part& part : parts_) {
        const std::span<double> own = part.logits.Of(directions.subspan(start));
        if (part.IsIn(labels))
          part.head->ApplyCurvatureRoot(part.logits.Of(logits), part.labels.Of(labels), own);
        for (double& value : own) value *= part.IsIn(labels) ? std::sqrt(part.factor) : 0;
      }
    }
  }

  // Each logit has its own trees, so the loss weights have nothing to settle.
  void BoostingStep(std::span<const double> logits, Labels labels, std::span<double> gradient,
                    std::span<double> curvature) const override {
    std::ranges::fill(gradient, 0.0);
    std::ranges::fill(curvature, 0.0);
    for (const Part& part : parts_) {
      if (!part.IsIn(labels)) continue;
      part.head->BoostingStep(part.logits.Of(logits), part.labels.Of(labels),
                              part.logits.Of(gradient), part.logits.Of(curvature));
    }
  }

  void Predict(std::span<const double> logits, std::span<double> prediction) const override {
    for (const Part& part : parts_)
      part.head->Predict(part.logits.Of(logits), part.predictions.Of(prediction));
  }

 private:
  struct Part {
    bool IsIn(Labels row) const { return takes_gaps || !std::isnan(row[labels.first]); }

    std::unique_ptr<Head> head;
    Slice labels;
    Slice logits;
    Slice predictions;
    double factor = 1;  // For a row that has its label.
    double loss_weight = 1;
    bool takes_gaps = false;
  };

  int width_;
  size_t prediction_width_ = 0;
  std::vector<Part> parts_;
};

}  // namespace

std::unique_ptr<Head> MakeHead(const v1::Head& head) {
  if (!head.parts().empty()) return std::make_unique<JointHead>(head);
  if (head.kind() == v1::Head::MULTICLASS) return std::make_unique<MulticlassHead>(head);
  if (LacksLabels(head.kind())) return MakeTensorHead(head);
  return MakeSeparableHead(head);
}

std::vector<double> PriorLogits(const v1::Head& head) {
  if (head.kind() == v1::Head::BINARY)
    return {std::log(head.class_shares(1) / head.class_shares(0))};
  std::vector<double> logits;
  for (const double share : head.class_shares())
    logits.push_back(std::log(head.kind() == v1::Head::MULTILABEL ? share / (1 - share) : share));
  logits.resize(LogitWidth(head));
  return logits;
}

double MeanLoss(const Head& head, std::span<const float> logits, const Targets& targets) {
  std::vector<double> example(head.width());
  double loss = 0;
  double weight = 0;
  for (size_t row = 0; row < targets.size(); ++row) {
    std::ranges::copy(logits.subspan(row * example.size(), example.size()), example.begin());
    loss += targets.weights[row] * head.Loss(example, targets.of(row));
    weight += targets.weights[row];
  }
  return loss / weight;
}

Matrix<double> PredictAll(const Head& head, const Matrix<double>& logits) {
  Matrix<double> predictions(logits.rows(), head.prediction_width());
  for (size_t row = 0; row < logits.rows(); ++row) head.Predict(logits[row], predictions[row]);
  return predictions;
}

}  // namespace accrete
