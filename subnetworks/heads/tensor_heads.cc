#include "subnetworks/heads/tensor_heads.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace accrete {
namespace {

// One value that a row has.
struct Target {
  size_t place = 0;  // Of the logit that gives it, or its mean.
  int channel = 0;
  double label = 0;
};

// Which logits stand for which labels.
class Layout {
 public:
  explicit Layout(const v1::Head& head)
      : channels_(head.tensor().means_size()), looks_ahead_(head.kind() == v1::Head::NEXT_STEP) {}

  template <typename Visit>
  void ForEach(Labels labels, const Visit& visit) const {
    const size_t stride = looks_ahead_ ? 2 * channels_ : channels_;
    for (size_t first = skipped(), place = 0; first < labels.size();
         first += channels_, place += stride) {
      for (size_t k = 0; k < channels_; ++k) {
        if (!std::isnan(labels[first + k]))
          visit(Target{place + k, static_cast<int>(k), labels[first + k]});
      }
    }
  }

  // What each target counts for in a row's mean. It is `otherwise` if there are none.
  double ShareOfEach(Labels labels, double otherwise = 0) const {
    const auto count = std::ranges::count_if(labels.subspan(skipped()),
                                             [](double label) { return !std::isnan(label); });
    return count > 0 ? 1 / static_cast<double>(count) : otherwise;
  }

  template <typename Term>
  double Mean(Labels labels, const Term& term, double otherwise = 0) const {
    double sum = 0;
    ForEach(labels, [&](const Target& target) { sum += term(target); });
    return sum * ShareOfEach(labels, otherwise);
  }

  size_t channels() const { return channels_; }

 private:
  // Nothing comes before the first step.
  size_t skipped() const { return looks_ahead_ ? channels_ : 0; }

  size_t channels_;
  bool looks_ahead_;
};

// A head whose curvature is a diagonal.
class TensorHead : public Head {
 public:
  explicit TensorHead(const v1::Head& head)
      : layout_(head), tensor_(head.tensor()), width_(LogitWidth(head)) {}

  int width() const override { return width_; }
  int prediction_width() const override { return width_; }

  void ApplyCurvatureRoot(std::span<const double> logits, Labels labels,
                          std::span<double> directions) const override {
    std::vector<double> roots(width_);
    Curvature(logits, labels, roots);
    for (double& root : roots) root = std::sqrt(root);
    for (size_t first = 0; first < directions.size(); first += roots.size()) {
      for (size_t k = 0; k < roots.size(); ++k) directions[first + k] *= roots[k];
    }
  }

  void BoostingStep(std::span<const double> logits, Labels labels, std::span<double> gradient,
                    std::span<double> curvature) const override {
    Gradient(logits, labels, gradient);
    std::ranges::fill(curvature, 0.0);
    Curvature(logits, labels, curvature);
  }

 protected:
  const Layout& layout() const { return layout_; }
  double MeanOf(size_t channel) const { return tensor_.means(static_cast<int>(channel)); }
  double DeviationOf(size_t channel) const { return tensor_.deviations(static_cast<int>(channel)); }

 private:
  // Writes only where there are labels.
  virtual void Curvature(std::span<const double> logits, Labels labels,
                         std::span<double> curvature) const = 0;

  Layout layout_;
  v1::Column tensor_;
  int width_;
};

class ReconstructionHead : public TensorHead {
 public:
  using TensorHead::TensorHead;

  double Loss(std::span<const double> logits, Labels labels) const override {
    return layout().Mean(labels, [&](const Target& target) {
      const double error = logits[target.place] - target.label;
      return error * error;
    });
  }

  void Gradient(std::span<const double> logits, Labels labels,
                std::span<double> gradient) const override {
    std::ranges::fill(gradient, 0.0);
    const double share = layout().ShareOfEach(labels);
    layout().ForEach(labels, [&](const Target& target) {
      gradient[target.place] = 2 * share * (logits[target.place] - target.label);
    });
  }

  void GradientTowards(std::span<const double> logits, std::span<const double> teacher,
                       std::span<double> gradient) const override {
    Gradient(logits, teacher, gradient);
  }

  void Predict(std::span<const double> logits, std::span<double> prediction) const override {
    const size_t channels = layout().channels();
    for (size_t first = 0; first < logits.size(); first += channels) {
      for (size_t k = 0; k < channels; ++k)
        prediction[first + k] = MeanOf(k) + DeviationOf(k) * logits[first + k];
    }
  }

 private:
  void Curvature(std::span<const double> /*logits*/, Labels labels,
                 std::span<double> curvature) const override {
    const double share = layout().ShareOfEach(labels);
    layout().ForEach(labels, [&](const Target& target) { curvature[target.place] = 2 * share; });
  }
};

// A forecast of one standardised value.
struct Normal {
  // Higher logits count as this, so that the deviation stays finite.
  static constexpr double kLargestLogit = 30;

  Normal(double mean_logit, double deviation_logit)
      : mean(mean_logit),
        deviation(kLeastDeviation +
                  (1 - kLeastDeviation) * std::exp(std::min(deviation_logit, kLargestLogit))) {}

  // How fast the log of the deviation rises with its logit.
  double give() const { return 1 - kLeastDeviation / deviation; }
  double variance() const { return deviation * deviation; }

  double mean;
  double deviation;
};

// Its loss is the negative log likelihood, counted from the least that it can be.
class NextStepHead : public TensorHead {
 public:
  using TensorHead::TensorHead;

  double Loss(std::span<const double> logits, Labels labels) const override {
    return layout().Mean(labels, [&](const Target& target) {
      const Normal normal = At(logits, target.place);
      const double error = (normal.mean - target.label) / normal.deviation;
      return std::log(normal.deviation / kLeastDeviation) + error * error / 2;
    });
  }

  void Gradient(std::span<const double> logits, Labels labels,
                std::span<double> gradient) const override {
    std::ranges::fill(gradient, 0.0);
    const double share = layout().ShareOfEach(labels);
    layout().ForEach(labels, [&](const Target& target) {
      Pull(At(logits, target.place), target.label, 0, share, gradient.subspan(target.place));
    });
  }

  void GradientTowards(std::span<const double> logits, std::span<const double> teacher,
                       std::span<double> gradient) const override {
    const size_t channels = layout().channels();
    const double share = 2.0 / width();
    for (size_t first = 0; first < logits.size(); first += 2 * channels) {
      for (size_t place = first; place < first + channels; ++place) {
        const Normal wanted = At(teacher, place);
        Pull(At(logits, place), wanted.mean, wanted.variance(), share, gradient.subspan(place));
      }
    }
  }

  void Predict(std::span<const double> logits, std::span<double> prediction) const override {
    const size_t channels = layout().channels();
    for (size_t first = 0; first < logits.size(); first += 2 * channels) {
      for (size_t k = 0; k < channels; ++k) {
        const Normal normal = At(logits, first + k);
        prediction[first + k] = MeanOf(k) + DeviationOf(k) * normal.mean;
        prediction[first + channels + k] = DeviationOf(k) * normal.deviation;
      }
    }
  }

 private:
  Normal At(std::span<const double> logits, size_t place) const {
    return {logits[place], logits[place + layout().channels()]};
  }

  // The two slopes of the expected loss for labels of this mean and variance.
  void Pull(const Normal& normal, double mean, double variance, double share,
            std::span<double> gradient) const {
    const double error = normal.mean - mean;
    gradient[0] = share * error / normal.variance();
    gradient[layout().channels()] =
        share * normal.give() * (1 - (error * error + variance) / normal.variance());
  }

  // The Hessian itself is indefinite. This is its expectation under the forecast.
  void Curvature(std::span<const double> logits, Labels labels,
                 std::span<double> curvature) const override {
    const double share = layout().ShareOfEach(labels);
    layout().ForEach(labels, [&](const Target& target) {
      const Normal normal = At(logits, target.place);
      curvature[target.place] = share / normal.variance();
      curvature[target.place + layout().channels()] = 2 * share * normal.give() * normal.give();
    });
  }
};

// In the column's units.
double ErrorOf(const v1::Column& tensor, std::span<const double> prediction, const Target& target) {
  return prediction[target.place] - tensor.means(target.channel) -
         tensor.deviations(target.channel) * target.label;
}

}  // namespace

std::unique_ptr<Head> MakeTensorHead(const v1::Head& head) {
  if (head.kind() == v1::Head::NEXT_STEP) return std::make_unique<NextStepHead>(head);
  return std::make_unique<ReconstructionHead>(head);
}

double MeanSquaredError(const v1::Head& head, std::span<const double> prediction, Labels labels) {
  const auto term = [&](const Target& target) {
    const double error =
        ErrorOf(head.tensor(), prediction, target) / head.tensor().deviations(target.channel);
    return error * error;
  };
  return Layout(head).Mean(labels, term, kGap);
}

double MeanNegativeLogLikelihood(const v1::Head& head, std::span<const double> prediction,
                                 Labels labels) {
  const Layout layout(head);
  const auto term = [&](const Target& target) {
    const double deviation = prediction[target.place + layout.channels()];
    const double error = ErrorOf(head.tensor(), prediction, target) / deviation;
    return std::log(std::sqrt(2 * std::numbers::pi) * deviation) + error * error / 2;
  };
  return layout.Mean(labels, term, kGap);
}

}  // namespace accrete
