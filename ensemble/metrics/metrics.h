#ifndef ACCRETE_ENSEMBLE_METRICS_METRICS_H_
#define ACCRETE_ENSEMBLE_METRICS_METRICS_H_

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

// The head's loss and metrics for these logits, each weighted by example, the headline one first.
//   Classes:  log_loss, accuracy, auc, average_precision, f1
//   Numbers:  rmse, mae, r2
// A binary head's last three are for its second class. With more classes they are means over the
// classes present, each against the rest. A metric that the rows leave undefined is left out. Each
// comes with the prior's score, and the first with its standard error.
v1::Evaluation Evaluate(const v1::Head& head, const Matrix<double>& logits, const Targets& targets);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_METRICS_METRICS_H_
