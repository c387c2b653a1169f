#include "ensemble/metrics/metrics.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace accrete {
namespace {

using Scores = std::vector<double>;  // In the order of MetricsOf.

class Mean {
 public:
  // Values that are undefined, like 0/0, do not count.
  void AddIfDefined(double value) {
    if (!std::isnan(value)) Add(value, 1);
  }
  void Add(double value, double weight) {
    sum_ += weight * value;
    weight_ += weight;
  }
  double value() const { return sum_ / weight_; }

 private:
  double sum_ = 0;
  double weight_ = 0;
};

struct Ranking {
  double auc = 0;
  double average_precision = 0;
};

// Whether a row is of a class, or has a tag.
bool Has(const v1::Head& head, const Targets& targets, size_t row, int code) {
  return head.kind() == v1::Head::MULTILABEL ? targets.of(row)[code] == 1
                                             : targets.labels[row] == code;
}

Ranking RankClass(const v1::Head& head, const Matrix<double>& chances, const Targets& targets,
                  int positive) {
  std::vector<std::pair<double, Row>> ranked(targets.size());
  for (Row row = 0; row < ranked.size(); ++row) ranked[row] = {chances[row][positive], row};
  std::ranges::sort(ranked, std::greater(), &std::pair<double, Row>::first);

  double hits = 0;  // The weights of positives and of negatives so far.
  double misses = 0;
  Ranking areas;
  for (size_t i = 0; i < ranked.size();) {
    const double hits_before = hits;
    const double misses_before = misses;
    // No threshold parts equal scores, so they enter together.
    for (const double score = ranked[i].first; i < ranked.size() && ranked[i].first == score; ++i) {
      const Row row = ranked[i].second;
      (Has(head, targets, row, positive) ? hits : misses) += targets.weights[row];
    }
    areas.auc += (misses - misses_before) * (hits + hits_before) / 2;
    areas.average_precision += (hits - hits_before) * hits / (hits + misses);
  }
  return {areas.auc / (hits * misses), areas.average_precision / hits};
}

Scores ScoreClasses(const v1::Head& head, const Matrix<double>& chances, const Targets& targets,
                    double loss) {
  std::vector<double> correct(head.classes_size());
  std::vector<double> predicted_or_true(head.classes_size());
  Mean accuracy;
  for (size_t row = 0; row < targets.size(); ++row) {
    const int likeliest = static_cast<int>(LikeliestClass(chances[row]));
    bool is_right = true;
    for (int k = 0; k < head.classes_size(); ++k) {
      const bool has = Has(head, targets, row, k);
      const bool guessed =
          head.kind() == v1::Head::MULTILABEL ? chances[row][k] > 0.5 : k == likeliest;
      is_right &= has == guessed;
      if (has && guessed) correct[k] += targets.weights[row];
      predicted_or_true[k] +=
          targets.weights[row] * (static_cast<int>(has) + static_cast<int>(guessed));
    }
    accuracy.Add(is_right ? 1 : 0, targets.weights[row]);
  }
  Mean auc;
  Mean average_precision;
  Mean f1;
  for (int k = head.kind() == v1::Head::BINARY ? 1 : 0; k < head.classes_size(); ++k) {
    const Ranking ranking = RankClass(head, chances, targets, k);
    auc.AddIfDefined(ranking.auc);
    average_precision.AddIfDefined(ranking.average_precision);
    f1.AddIfDefined(2 * correct[k] / predicted_or_true[k]);
  }
  return {loss, accuracy.value(), auc.value(), average_precision.value(), f1.value()};
}

// Works in units of the training label's deviation, so that no square overflows.
Scores ScoreNumbers(const v1::Head& head, const Matrix<double>& predictions,
                    const Targets& targets) {
  const auto scaled = [&](double value) { return (value - head.mean()) / head.deviation(); };
  const auto label = [&](size_t row) { return scaled(targets.labels[row]); };
  Mean squared_error;
  Mean absolute_error;
  Mean mean;
  for (size_t row = 0; row < targets.size(); ++row) {
    const double error = scaled(predictions[row][0]) - label(row);
    squared_error.Add(error * error, targets.weights[row]);
    absolute_error.Add(std::abs(error), targets.weights[row]);
    mean.Add(label(row) - label(0), targets.weights[row]);
  }
  Mean variance;
  for (size_t row = 0; row < targets.size(); ++row) {
    variance.Add(std::pow(label(row) - label(0) - mean.value(), 2), targets.weights[row]);
  }
  return {head.deviation() * std::sqrt(squared_error.value()),
          head.deviation() * absolute_error.value(), 1 - squared_error.value() / variance.value()};
}

Scores ScoreQuantiles(const v1::Head& head, const Matrix<double>& quantiles,
                      const Targets& targets) {
  Mean pinball;
  Mean coverage;
  for (size_t row = 0; row < targets.size(); ++row) {
    const double label = targets.labels[row];
    for (int k = 0; k < head.levels_size(); ++k) {
      const double excess = quantiles[row][k] - label;
      pinball.Add(excess * ((excess > 0 ? 1 : 0) - head.levels(k)), targets.weights[row]);
    }
    const bool is_covered = label <= quantiles[row].back() &&
                            (head.levels_size() == 1 || label >= quantiles[row].front());
    coverage.Add(is_covered ? 1 : 0, targets.weights[row]);
  }
  return {pinball.value(), coverage.value()};
}

Scores ScoreAll(const v1::Head& head, const Head& link, const Matrix<double>& logits,
                const Targets& targets, double loss) {
  const Matrix<double> predictions = PredictAll(link, logits);
  if (!IsQuantity(head.kind())) return ScoreClasses(head, predictions, targets, loss);
  if (head.kind() == v1::Head::QUANTILE) return ScoreQuantiles(head, predictions, targets);
  Scores scores = ScoreNumbers(head, predictions, targets);
  if (head.kind() == v1::Head::POISSON) scores.insert(scores.begin(), 2 * head.mean() * loss);
  return scores;
}

void AddScores(const v1::Head& head, const Matrix<double>& logits, const Targets& targets,
               Loss loss, v1::Evaluation& evaluation) {
  const std::unique_ptr<Head> link = MakeHead(head);
  const std::vector<std::string> metrics = MetricsOf(head);
  const Scores scores = ScoreAll(head, *link, logits, targets, loss.mean);
  const Matrix<double> zeros(logits.rows(), logits.columns());
  const Scores priors =
      ScoreAll(head, *link, zeros, targets, MeasureLoss(*link, zeros, targets).mean);
  for (size_t i = 0; i < scores.size(); ++i) {
    if (!std::isfinite(scores[i])) continue;
    v1::Score& score = *evaluation.add_scores();
    score.set_head(head.name());
    score.set_metric(metrics[i]);
    score.set_value(scores[i]);
    if (std::isfinite(priors[i])) score.set_prior(priors[i]);
    // The headline is a multiple of the loss, or its root, whose relative error is half as large.
    const double error = loss.standard_error * (scores[i] / loss.mean) /
                         (head.kind() == v1::Head::REGRESSION ? 2 : 1);
    if (i == 0 && std::isfinite(error)) score.set_standard_error(error);
  }
}

}  // namespace

Loss MeasureLoss(const Head& head, const Matrix<double>& logits, const Targets& targets) {
  struct Unit {
    double loss = 0;
    double weight = 0;
  };
  std::vector<Unit> units;
  absl::flat_hash_map<uint32_t, size_t> places(targets.size());
  Unit total;
  for (size_t row = 0; row < targets.size(); ++row) {
    const size_t place = places.emplace(targets.unit(row), units.size()).first->second;
    if (place == units.size()) units.emplace_back();
    const double loss = targets.weights[row] * head.Loss(logits[row], targets.of(row));
    for (Unit* sum : {&units[place], &total})
      *sum = {sum->loss + loss, sum->weight + targets.weights[row]};
  }
  const double mean = total.loss / total.weight;
  double squares = 0;
  for (const Unit& unit : units) squares += std::pow(unit.loss - mean * unit.weight, 2);
  const auto count = static_cast<double>(units.size());
  return {mean, count > 1 ? std::sqrt(squares * count / (count - 1)) / total.weight : kGap};
}

std::vector<std::string> MetricsOf(const v1::Head& head) {
  if (head.kind() == v1::Head::REGRESSION) return {"rmse", "mae", "r2"};
  if (head.kind() == v1::Head::POISSON) return {"poisson_deviance", "rmse", "mae", "r2"};
  if (head.kind() == v1::Head::QUANTILE) return {"pinball", "coverage"};
  return {"log_loss", "accuracy", "auc", "average_precision", "f1"};
}

v1::Evaluation Evaluate(const v1::Head& head, const Matrix<double>& logits,
                        const Targets& targets) {
  const Loss loss = MeasureLoss(*MakeHead(head), logits, targets);
  v1::Evaluation evaluation;
  evaluation.set_loss(loss.mean);
  if (!std::isfinite(loss.mean)) return evaluation;
  if (head.parts().empty()) {
    AddScores(head, logits, targets, loss, evaluation);
    return evaluation;
  }
  for (const HeadPart& part : PartsOf(head)) {
    const auto [rows, own_targets] = SelectPart(targets, part);
    if (rows.empty()) continue;
    const Matrix<double> own = Cut(logits, rows, part.logits);
    AddScores(part.head, own, own_targets, MeasureLoss(*MakeHead(part.head), own, own_targets),
              evaluation);
  }
  return evaluation;
}

}  // namespace accrete
