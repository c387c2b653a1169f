#ifndef ACCRETE_ENSEMBLE_METRICS_COMPARISON_H_
#define ACCRETE_ENSEMBLE_METRICS_COMPARISON_H_

// Two models on the same rows.

#include <vector>

#include "absl/status/statusor.h"
#include "ensemble/metrics/scorer.h"

namespace accrete {

struct Difference {
  enum Verdict { kWorse, kUnclear, kBetter };

  v1::Metric metric;
  double own = 0;
  double other = 0;
  // The 95% interval of own - other. NaN if the rows are one unit.
  double low = 0;
  double high = 0;
  Verdict verdict = kUnclear;  // On the first model, if that interval leaves out 0.
};

// Both models are scored on the same resamples of whole units, so the luck of the rows cancels out.
// Metrics that the rows leave undefined for either are left out.
std::vector<Difference> Compare(const v1::Head& head, const Answers& own, const Answers& other,
                                const Targets& targets, const std::vector<v1::Metric>& metrics);

// Another model's answers, in the order of this head's classes.
// InvalidArgument: the two predict other labels, classes or quantiles.
absl::StatusOr<Answers> Translate(const Answers& answers, const v1::Head& from, const v1::Head& to);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_METRICS_COMPARISON_H_
