#include "ensemble/metrics/metrics.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "ensemble/metrics/bootstrap.h"
#include "ensemble/metrics/scorer.h"
#include "proto/spec/metric.h"
#include "table/metric.h"

namespace accrete {
namespace {

// That of the head's own loss follows from the loss's.
double StandardError(const v1::Head& head, const Answers& answers, const Targets& targets,
                     const v1::Metric& metric) {
  const Scorer scorer(head, answers, targets, {metric});
  const auto draws = static_cast<int>(
      std::clamp<size_t>(3'000'000 / answers.predictions.values().size(), 24, 200));
  return Bootstrap(targets, draws, std::bind_front(&Scorer::Score, &scorer))
      .standard_errors.front();
}

// The metric is the loss plus a constant, a multiple of it, or its root, whose relative error is
// half as large.
double ErrorFromLoss(v1::Metric::Name name, double score, Loss loss) {
  if (name == v1::Metric::NLL) return loss.standard_error;
  return loss.standard_error * (score / loss.mean) / (name == v1::Metric::RMSE ? 2 : 1);
}

void AddScores(const v1::Head& head, const Matrix<double>& logits, const Targets& targets,
               Loss loss, const EvaluateOptions& options, v1::Evaluation& evaluation) {
  const std::vector<v1::Metric> metrics = ListMetrics(head, options.metric);
  Answers answers = Answer(head, logits);
  if (!options.decisions.empty()) answers.decisions = options.decisions;
  const std::vector<double> scores = Scorer(head, answers, targets, metrics).Score(targets.weights);
  const std::vector<double> priors =
      Scorer(head, Answer(head, {logits.rows(), logits.columns()}), targets, metrics)
          .Score(targets.weights);
  double error = kGap;
  if (!head.has_metric() && !options.metric) {
    error = ErrorFromLoss(metrics.front().name(), scores[0], loss);
  } else if (options.resamples) {
    error = StandardError(head, answers, targets, metrics.front());
  }
  for (size_t i = 0; i < scores.size(); ++i) {
    if (!std::isfinite(scores[i])) continue;
    v1::Score& score = *evaluation.add_scores();
    score.set_head(head.name());
    score.set_metric(NameOf(metrics[i].name()));
    score.set_value(scores[i]);
    if (std::isfinite(priors[i])) score.set_prior(priors[i]);
    if (i == 0 && std::isfinite(error)) score.set_standard_error(error);
  }
}

}  // namespace

Loss MeasureLoss(const Head& head, const Matrix<double>& logits, const Targets& targets) {
  std::vector<double> losses(targets.size());
  for (size_t row = 0; row < losses.size(); ++row)
    losses[row] = head.Loss(logits[row], targets.of(row));
  return AverageLosses(losses, targets);
}

Loss AverageLosses(std::span<const double> losses, const Targets& targets) {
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
    const double loss = targets.weights[row] * losses[row];
    for (Unit* sum : {&units[place], &total})
      *sum = {sum->loss + loss, sum->weight + targets.weights[row]};
  }
  const double mean = total.loss / total.weight;
  double squares = 0;
  for (const Unit& unit : units) squares += std::pow(unit.loss - mean * unit.weight, 2);
  const auto count = static_cast<double>(units.size());
  return {mean, count > 1 ? std::sqrt(squares * count / (count - 1)) / total.weight : kGap};
}

std::vector<v1::Metric> ListMetrics(const v1::Head& head, const std::optional<v1::Metric>& first) {
  std::vector<v1::Metric> metrics = MetricsOf(head);
  if (!first) return metrics;
  std::erase_if(metrics, [&](const v1::Metric& metric) { return metric.name() == first->name(); });
  metrics.insert(metrics.begin(), *first);
  return metrics;
}

v1::Evaluation Evaluate(const v1::Head& head, const Matrix<double>& logits, const Targets& targets,
                        const EvaluateOptions& options) {
  const Loss loss = MeasureLoss(*MakeHead(head), logits, targets);
  v1::Evaluation evaluation;
  evaluation.set_loss(loss.mean);
  if (!std::isfinite(loss.mean)) return evaluation;
  if (head.parts().empty() && !LacksLabels(head.kind())) {
    AddScores(head, logits, targets, loss, options, evaluation);
    return evaluation;
  }
  for (const HeadPart& part : PartsOf(head)) {
    const auto [rows, own_targets] = SelectPart(targets, part);
    if (rows.empty()) continue;
    const Matrix<double> own = Cut(logits, rows, part.logits);
    AddScores(part.head, own, own_targets, MeasureLoss(*MakeHead(part.head), own, own_targets),
              head.parts().empty() ? options : EvaluateOptions(), evaluation);
  }
  return evaluation;
}

}  // namespace accrete
