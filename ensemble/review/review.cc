#include "ensemble/review/review.h"

#include <algorithm>
#include <cmath>

#include "base/clock.h"
#include "base/numbers.h"
#include "ensemble/metrics/metrics.h"
#include "ensemble/review/curves.h"
#include "ensemble/review/dependence.h"
#include "ensemble/review/importance.h"
#include "ensemble/review/probe.h"
#include "ensemble/review/residuals.h"

namespace accrete {
namespace {

// Of the time for the two, what importance gets before dependence.
constexpr double kShareForImportance = 0.75;

v1::HeadReview ReviewHead(const Trial& trial, const HeadPart& part, Slice predicted) {
  const auto [rows, targets] = SelectPart(trial.targets, part);
  v1::HeadReview review;
  review.set_head(part.head.name());
  review.set_rows(trial.represented_rows * rows.size() / trial.rows.size());
  if (rows.empty() || LacksLabels(part.head.kind())) return review;
  const Matrix<double> predictions = Cut(trial.predictions, rows, predicted);
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (!std::ranges::all_of(predictions.values(), is_finite)) return review;
  Targets shares = targets;
  for (const double total = Sum(targets.weights); double& weight : shares.weights) weight /= total;
  IsQuantity(part.head.kind()) ? ReviewNumbers(part.head, predictions, shares, review)
                               : ReviewClasses(part.head, predictions, shares, review);
  return review;
}

}  // namespace

v1::Review ReviewTrial(const Trial& trial, const ReviewOptions& options) {
  v1::Review review;
  if (trial.rows.empty()) return review;
  const v1::Head& head = trial.models.front().head();
  const std::vector<Slice> predicted = PredictionSlices(PartsOf(head));
  for (size_t h = 0; const HeadPart& part : PartsOf(head))
    *review.add_heads() = ReviewHead(trial, part, predicted[h++]);
  const Probes probes(trial, options.seed);
  const double now = SteadySeconds();
  MeasureImportance(probes, now + kShareForImportance * options.seconds, review);
  MeasureDependence(probes, now + options.seconds, review);
  return review;
}

v1::Review ReviewRows(const Model& model, const Table& table, const Targets& targets) {
  const Matrix<double> logits = model.Logits(table);
  v1::Review review = ReviewTrial({{&model, 1},
                                   table,
                                   RowRange(0, table.rows),
                                   std::vector<int>(table.rows),
                                   targets,
                                   model.responder().Respond(logits, table),
                                   table.rows});
  *review.mutable_evaluation() = Evaluate(model.head(), logits, targets);
  return review;
}

}  // namespace accrete
