#include "ensemble/metrics/metrics.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace accrete {
namespace {

using Scores = std::vector<std::pair<const char*, double>>;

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

Ranking RankClass(const Matrix<double>& chances, const Targets& targets, int positive) {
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
      (targets.labels[row] == positive ? hits : misses) += targets.weights[row];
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
    const auto truth = static_cast<size_t>(targets.labels[row]);
    const size_t guess = LikeliestClass(chances[row]);
    accuracy.Add(guess == truth ? 1 : 0, targets.weights[row]);
    if (guess == truth) correct[truth] += targets.weights[row];
    predicted_or_true[guess] += targets.weights[row];
    predicted_or_true[truth] += targets.weights[row];
  }
  Mean auc;
  Mean average_precision;
  Mean f1;
  for (int k = head.kind() == v1::Head::BINARY ? 1 : 0; k < head.classes_size(); ++k) {
    const Ranking ranking = RankClass(chances, targets, k);
    auc.AddIfDefined(ranking.auc);
    average_precision.AddIfDefined(ranking.average_precision);
    f1.AddIfDefined(2 * correct[k] / predicted_or_true[k]);
  }
  return {{"log_loss", loss},
          {"accuracy", accuracy.value()},
          {"auc", auc.value()},
          {"average_precision", average_precision.value()},
          {"f1", f1.value()}};
}

// Works in units of the training label's deviation, so that no square overflows.
Scores ScoreNumbers(const v1::Head& head, const Matrix<double>& logits, const Targets& targets,
                    double loss) {
  const auto label = [&](size_t row) {
    return (targets.labels[row] - head.mean()) / head.deviation();
  };
  Mean absolute_error;
  Mean mean;
  for (size_t row = 0; row < targets.size(); ++row) {
    absolute_error.Add(std::abs(logits[row][0] - label(row)), targets.weights[row]);
    mean.Add(label(row) - label(0), targets.weights[row]);
  }
  Mean variance;
  for (size_t row = 0; row < targets.size(); ++row) {
    variance.Add(std::pow(label(row) - label(0) - mean.value(), 2), targets.weights[row]);
  }
  return {{"rmse", head.deviation() * std::sqrt(loss)},
          {"mae", head.deviation() * absolute_error.value()},
          {"r2", 1 - loss / variance.value()}};
}

Scores ScoreAll(const v1::Head& head, const Head& link, const Matrix<double>& logits,
                const Targets& targets, double loss) {
  return head.kind() == v1::Head::REGRESSION
             ? ScoreNumbers(head, logits, targets, loss)
             : ScoreClasses(head, PredictAll(link, logits), targets, loss);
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
    const double loss = targets.weights[row] * head.Loss(logits[row], targets.labels[row]);
    for (Unit* sum : {&units[place], &total})
      *sum = {sum->loss + loss, sum->weight + targets.weights[row]};
  }
  const double mean = total.loss / total.weight;
  double squares = 0;
  for (const Unit& unit : units) squares += std::pow(unit.loss - mean * unit.weight, 2);
  const auto count = static_cast<double>(units.size());
  return {mean, count > 1 ? std::sqrt(squares * count / (count - 1)) / total.weight : kGap};
}

v1::Evaluation Evaluate(const v1::Head& head, const Matrix<double>& logits,
                        const Targets& targets) {
  const std::unique_ptr<Head> link = MakeHead(head);
  const Loss loss = MeasureLoss(*link, logits, targets);
  v1::Evaluation evaluation;
  evaluation.set_loss(loss.mean);
  if (!std::isfinite(loss.mean)) return evaluation;

  const Scores scores = ScoreAll(head, *link, logits, targets, loss.mean);
  const Matrix<double> zeros(logits.rows(), logits.columns());
  const Scores priors =
      ScoreAll(head, *link, zeros, targets, MeasureLoss(*link, zeros, targets).mean);
  for (size_t i = 0; i < scores.size(); ++i) {
    if (!std::isfinite(scores[i].second)) continue;
    v1::Score& score = *evaluation.add_scores();
    score.set_head(head.name());
    score.set_metric(scores[i].first);
    score.set_value(scores[i].second);
    if (std::isfinite(priors[i].second)) score.set_prior(priors[i].second);
    // RMSE is a root of the loss, so its relative error is half the loss's.
    const double error = loss.standard_error *
                         (head.kind() == v1::Head::REGRESSION ? score.value() / loss.mean / 2 : 1);
    if (i == 0 && std::isfinite(error)) score.set_standard_error(error);
  }
  return evaluation;
}

}  // namespace accrete
