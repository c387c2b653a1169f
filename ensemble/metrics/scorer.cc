#include "ensemble/metrics/scorer.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <optional>
#include <utility>

#include "subnetworks/heads/decision.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/heads/tensor_heads.h"
#include "table/heads.h"

namespace accrete {
namespace {

using Metric = v1::Metric;

bool IsTallied(Metric::Name name) {
  return name == Metric::F1 || name == Metric::BALANCED_ACCURACY || name == Metric::PRECISION ||
         name == Metric::RECALL;
}

class Mean {
 public:
  // Values that are undefined, like 0/0, do not count.
  void AddIfDefined(double value) {
    if (!std::isnan(value)) Add(value, 1);
  }
  void Add(double value, double weight) {
    if (weight == 0) return;
    sum_ += weight * value;
    weight_ += weight;
  }
  double value() const { return sum_ / weight_; }

 private:
  double sum_ = 0;
  double weight_ = 0;
};

// In units of `scale`, so that no square overflows.
double Variance(std::span<const double> labels, std::span<const double> weights, double scale) {
  const double origin = labels[std::ranges::max_element(weights) - weights.begin()] / scale;
  Mean mean;
  Mean variance;
  for (size_t row = 0; row < labels.size(); ++row)
    mean.Add(labels[row] / scale - origin, weights[row]);
  for (size_t row = 0; row < labels.size(); ++row)
    variance.Add(std::pow(labels[row] / scale - origin - mean.value(), 2), weights[row]);
  return variance.value();
}

}  // namespace

Answers Answers::Select(Rows rows) const {
  Answers selected{Cut(predictions, rows, {0, predictions.columns()})};
  for (size_t i = 0; i < rows.size() && !decisions.empty(); ++i)
    selected.decisions.push_back(decisions[rows[i]]);
  return selected;
}

Answers Answer(const v1::Head& head, const Matrix<double>& logits) {
  Answers answers{PredictAll(*MakeHead(head), logits)};
  for (size_t row = 0; row < logits.rows() && Decides(head); ++row)
    answers.decisions.push_back(Decide(head.decision(), answers.predictions[row]));
  return answers;
}

// The weights of the rows, by class.
struct Scorer::Tallies {
  std::vector<double> hits;
  std::vector<double> actual;
  std::vector<double> guessed;
};

Scorer::Scorer(const v1::Head& head, const Answers& answers, const Targets& targets,
               std::vector<Metric> metrics)
    : head_(head), answers_(answers), targets_(targets), metrics_(std::move(metrics)) {
  for (const Metric& metric : metrics_) {
    const bool is_mean = !HasCurve(metric.name()) && !IsTallied(metric.name());
    std::vector<double>& terms = terms_.emplace_back(is_mean ? targets.size() : 0);
    for (size_t row = 0; row < terms.size(); ++row) terms[row] = TermOf(metric, row);
  }
  if (std::ranges::none_of(metrics_, HasCurve, &Metric::name)) return;
  for (int code = first_class(); code < head.classes_size(); ++code)
    rankings_.push_back(RankForClass(head, answers.predictions, targets, code));
}

std::vector<double> Scorer::Score(std::span<const double> weights) const {
  std::optional<Tallies> tallies;
  std::vector<double> scores;
  for (const Metric& metric : metrics_) {
    if (IsTallied(metric.name())) {
      if (!tallies) tallies = Tally(weights);
      scores.push_back(FromTallies(metric.name(), *tallies));
    } else {
      scores.push_back(HasCurve(metric.name()) ? FromCurves(metric, weights)
                                               : FromTerms(scores.size(), weights));
    }
  }
  return scores;
}

// Errors are in units of the training label's deviation.
double Scorer::TermOf(const Metric& metric, size_t row) const {
  if (metric.name() == Metric::NLL)
    return MeanNegativeLogLikelihood(head_, answers_.predictions[row], targets_.of(row));
  if (LacksLabels(head_.kind()))
    return MeanSquaredError(head_, answers_.predictions[row], targets_.of(row));
  const double label = targets_.of(row).front();
  const double prediction = answers_.predictions[row].front();
  const double error = prediction / head_.deviation() - label / head_.deviation();
  switch (metric.name()) {
    case Metric::LOG_LOSS:
      return LogLossOf(row);
    case Metric::ACCURACY:
      if (Decides(head_)) return answers_.decisions[row] == label ? 1 : 0;
      for (int code = 0; code < head_.classes_size(); ++code) {
        if (Guesses(row, code) != HasClass(head_, targets_.of(row), code)) return 0;
      }
      return 1;
    case Metric::COST:
      return metric.costs(static_cast<int>(label) * head_.classes_size() + answers_.decisions[row]);
    case Metric::MAE:
      return std::abs(error);
    case Metric::RMSLE:
      return label < 0 ? kGap
                       : std::pow(std::log1p(std::max(prediction, 0.0)) - std::log1p(label), 2);
    case Metric::POISSON_DEVIANCE:
      return 2 * (prediction - label + (label > 0 ? label * std::log(label / prediction) : 0));
    case Metric::PINBALL:
    case Metric::COVERAGE:
      return QuantileTermOf(metric.name(), row);
    default:
      return error * error;
  }
}

// A chance that has rounded to 0 counts as the least that it could have been.
double Scorer::LogLossOf(size_t row) const {
  const std::span<const double> chances = answers_.predictions[row];
  const Labels labels = targets_.of(row);
  if (Decides(head_)) return -std::log(std::max(chances[static_cast<size_t>(labels[0])], DBL_MIN));
  double loss = 0;
  for (size_t k = 0; k < chances.size(); ++k)
    loss -= std::log(labels[k] == 1 ? std::max(chances[k], DBL_MIN)
                                    : std::max(1 - chances[k], DBL_EPSILON / 2));
  return loss / static_cast<double>(chances.size());
}

double Scorer::QuantileTermOf(Metric::Name name, size_t row) const {
  const std::span<const double> quantiles = answers_.predictions[row];
  const double label = targets_.labels[row];
  if (name == Metric::COVERAGE)
    return label <= quantiles.back() && (quantiles.size() == 1 || label >= quantiles.front()) ? 1
                                                                                              : 0;
  double pinball = 0;
  for (int k = 0; k < head_.levels_size(); ++k) {
    const double excess = quantiles[k] - label;
    pinball += excess * ((excess > 0 ? 1 : 0) - head_.levels(k)) / head_.levels_size();
  }
  return pinball;
}

bool Scorer::Guesses(size_t row, int code) const { return answers_.predictions[row][code] > 0.5; }

double Scorer::FromTerms(size_t place, std::span<const double> weights) const {
  Mean mean;
  for (size_t row = 0; row < weights.size(); ++row) mean.Add(terms_[place][row], weights[row]);
  switch (metrics_[place].name()) {
    case Metric::RMSE:
      return (LacksLabels(head_.kind()) ? 1 : head_.deviation()) * std::sqrt(mean.value());
    case Metric::MAE:
      return head_.deviation() * mean.value();
    case Metric::RMSLE:
      return std::sqrt(mean.value());
    case Metric::R2:
      return 1 - mean.value() / Variance(targets_.labels, weights, head_.deviation());
    default:
      return mean.value();
  }
}

double Scorer::FromCurves(const Metric& metric, std::span<const double> weights) const {
  Mean mean;
  for (const std::vector<Ranked>& ranking : rankings_)
    mean.AddIfDefined(ScoreRanking(metric, ranking, weights));
  return mean.value();
}

Scorer::Tallies Scorer::Tally(std::span<const double> weights) const {
  const std::vector<double> zeros(head_.classes_size());
  Tallies tallies{zeros, zeros, zeros};
  for (size_t row = 0; row < weights.size(); ++row) {
    if (!answers_.decisions.empty()) {
      const auto actual = static_cast<int>(targets_.labels[row]);
      tallies.actual[actual] += weights[row];
      tallies.guessed[answers_.decisions[row]] += weights[row];
      if (actual == answers_.decisions[row]) tallies.hits[actual] += weights[row];
      continue;
    }
    for (int code = 0; code < head_.classes_size(); ++code) {
      const double has = targets_.of(row)[code];
      const double guessed = Guesses(row, code) ? weights[row] : 0;
      tallies.actual[code] += has * weights[row];
      tallies.guessed[code] += guessed;
      tallies.hits[code] += has * guessed;
    }
  }
  return tallies;
}

double Scorer::FromTallies(Metric::Name name, const Tallies& tallies) const {
  Mean mean;
  for (int code = name == Metric::BALANCED_ACCURACY ? 0 : first_class();
       code < head_.classes_size(); ++code) {
    const double actual = tallies.actual[code];
    const double guessed = tallies.guessed[code];
    mean.AddIfDefined(tallies.hits[code] / (name == Metric::F1          ? (actual + guessed) / 2
                                            : name == Metric::PRECISION ? guessed
                                                                        : actual));
  }
  return mean.value();
}

}  // namespace accrete
