#ifndef ACCRETE_ENSEMBLE_METRICS_METRICS_H_
#define ACCRETE_ENSEMBLE_METRICS_METRICS_H_

#include <optional>
#include <span>
#include <vector>

#include "accrete/v1/report.pb.h"
#include "accrete/v1/table.pb.h"
#include "base/matrix.h"
#include "subnetworks/heads/head.h"
#include "table/table.h"

namespace accrete {

struct Loss {
  double mean = 0;
  double standard_error = 0;  // With the units as independent draws. NaN if there is only one.
};

Loss MeasureLoss(const Head& head, const Matrix<double>& logits, const Targets& targets);
// The same from each row's loss, or change in loss.
Loss AverageLosses(std::span<const double> losses, const Targets& targets);

// These are for a single head.
struct EvaluateOptions {
  std::optional<v1::Metric> metric;  // To list first, in place of the one that it is fitted for.
  std::vector<int> decisions;        // For each row, in place of those of the head's decision.
  bool resamples = true;             // Otherwise only the head's own loss has a standard error.
};

// The metrics that those options list.
std::vector<v1::Metric> ListMetrics(const v1::Head& head, const std::optional<v1::Metric>& first);

// The loss for these logits, and each head's metrics on the rows that have its label, weighted by
// example. A metric that the rows leave undefined is left out. Each comes with the prior's score,
// and a head's first with its standard error.
v1::Evaluation Evaluate(const v1::Head& head, const Matrix<double>& logits, const Targets& targets,
                        const EvaluateOptions& options = {});

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_METRICS_METRICS_H_
