#ifndef ACCRETE_ENSEMBLE_METRICS_TUNING_H_
#define ACCRETE_ENSEMBLE_METRICS_TUNING_H_

// Finds the decision that does best by a head's metric.

#include <span>
#include <vector>

#include "accrete/v1/table.pb.h"
#include "base/matrix.h"
#include "table/table.h"

namespace accrete {

// Whether the head has classes and a metric, and the user has not fixed its decision.
bool TunesDecision(const v1::Head& head);

struct TunedDecision {
  v1::Decision decision;  // From all the rows.
  // For each row, the class under a decision that was tuned without the labels of its part.
  std::vector<int> decisions;
};

// For a head that TunesDecision. The probabilities are of held-out rows, and `parts` has each
// one's.
TunedDecision TuneDecision(const v1::Head& head, const Matrix<double>& chances,
                           const Targets& targets, std::span<const int> parts);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_METRICS_TUNING_H_
