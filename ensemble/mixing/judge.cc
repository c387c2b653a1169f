#include "ensemble/mixing/judge.h"

#include <cmath>
#include <utility>

#include "ensemble/metrics/metrics.h"
#include "ensemble/metrics/scorer.h"
#include "ensemble/metrics/tuning.h"
#include "proto/spec/metric.h"
#include "subnetworks/heads/decision.h"
#include "table/split/folds.h"

namespace accrete {

std::vector<int> MixingParts(const Targets& targets) {
  return DrawParts(targets, kMixingParts, /*seed=*/1);
}

struct Judge::Tuned {
  Answers answers;
  v1::Decision decision;
};

Judge::Tuned Judge::Tune(const Matrix<double>& logits) const {
  Tuned tuned{Answer(head_, logits), head_.decision()};
  if (!TunesDecision(head_)) return tuned;
  auto [decision, decisions] = TuneDecision(head_, tuned.answers.predictions, targets_, parts_);
  tuned.answers.decisions = std::move(decisions);
  tuned.decision = std::move(decision);
  return tuned;
}

v1::Evaluation Judge::Evaluate(const Matrix<double>& logits) const {
  EvaluateOptions options{.resamples = false};
  if (TunesDecision(head_)) options.decisions = Tune(logits).answers.decisions;
  return accrete::Evaluate(head_, logits, targets_, options);
}

void Judge::Report(const Matrix<double>& logits, v1::CandidateReport& report) const {
  EvaluateOptions options;
  if (TunesDecision(head_)) {
    Tuned tuned = Tune(logits);
    options.decisions = std::move(tuned.answers.decisions);
    *report.mutable_decision() = std::move(tuned.decision);
  }
  *report.mutable_evaluation() = accrete::Evaluate(head_, logits, targets_, options);
}

Judge::Verdict Judge::Weigh(const Matrix<double>& logits) const {
  const Tuned tuned = Tune(logits);
  const double score =
      Scorer(head_, tuned.answers, targets_, {head_.metric()}).Score(targets_.weights).front();
  return {HigherIsBetter(NameOf(head_.metric().name())) ? score : -score, tuned.decision};
}

Targets FocusOnDoubt(const v1::Head& head, const v1::Decision& decision,
                     const Matrix<double>& logits, Targets targets) {
  // Far from the decision, probabilities must still be right.
  constexpr double kLeastShare = 0.15;
  const Matrix<double> chances = PredictAll(*MakeHead(head), logits);
  for (size_t row = 0; row < targets.size(); ++row)
    targets.weights[row] *= std::lerp(kLeastShare, 1.0, Closeness(decision, chances[row]));
  return targets;
}

}  // namespace accrete
