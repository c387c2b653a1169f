#ifndef ACCRETE_ENSEMBLE_METRICS_METRICS_H_
#define ACCRETE_ENSEMBLE_METRICS_METRICS_H_

#include <string>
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

// The names of one head's metrics, the headline one first. docs/command-line.md explains them.
std::vector<std::string> MetricsOf(const v1::Head& head);

// The loss for these logits, and each head's metrics on the rows that have its label, weighted by
// example. A metric that the rows leave undefined is left out. Each comes with the prior's score,
// and a head's first with its standard error.
v1::Evaluation Evaluate(const v1::Head& head, const Matrix<double>& logits, const Targets& targets);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_METRICS_METRICS_H_
