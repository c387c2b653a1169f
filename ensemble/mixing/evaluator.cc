#include "ensemble/mixing/evaluator.h"

#include "ensemble/metrics/metrics.h"
#include "table/split/folds.h"

namespace accrete {

double ScoreByEvaluator(const v1::SelectionSpec::Evaluator& evaluator, const v1::Head& head,
                        const Matrix<double>& logits, const Targets& targets, double penalty) {
  // The same in every iteration, as the incumbent keeps its score.
  const std::vector<Row> rows = SampleRows(
      RowRange(0, targets.size()),
      evaluator.has_steps() ? size_t{1} * evaluator.steps() * evaluator.batch_size() : SIZE_MAX,
      /*seed=*/0);
  const Matrix<double> sampled_logits = Cut(logits, rows, {0, logits.columns()});
  const Targets sampled_targets = targets.Select(rows);
  if (evaluator.metric() == "adanet_loss" || evaluator.metric() == "loss") {
    const double loss = MeasureLoss(*MakeHead(head), sampled_logits, sampled_targets).mean;
    return evaluator.metric() == "loss" ? loss : loss + penalty;
  }
  const v1::Evaluation evaluation =
      Evaluate(head, sampled_logits, sampled_targets, {.resamples = false});
  for (const v1::Score& score : evaluation.scores()) {
    if (score.metric() == evaluator.metric() &&
        (!evaluator.has_head() || score.head() == evaluator.head())) {
      return score.value();
    }
  }
  return kGap;
}

}  // namespace accrete
