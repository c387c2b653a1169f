#ifndef ACCRETE_ENSEMBLE_REVIEW_RESIDUALS_H_
#define ACCRETE_ENSEMBLE_REVIEW_RESIDUALS_H_

#include "accrete/v1/review.pb.h"
#include "base/matrix.h"
#include "table/heads.h"

namespace accrete {

// Gives the review of a head of numbers its residuals, and that of quantiles their calibration too.
// The targets' weights add up to 1.
void ReviewNumbers(const v1::Head& head, const Matrix<double>& predictions, const Targets& targets,
                   v1::HeadReview& review);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_REVIEW_RESIDUALS_H_
