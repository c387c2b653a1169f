#ifndef ACCRETE_ENSEMBLE_REVIEW_CURVES_H_
#define ACCRETE_ENSEMBLE_REVIEW_CURVES_H_

#include "accrete/v1/review.pb.h"
#include "base/matrix.h"
#include "table/heads.h"

namespace accrete {

// Gives the review of a head with classes or tags its curves, calibration and confusion. It has its
// count of rows, and the targets' weights add up to 1.
void ReviewClasses(const v1::Head& head, const Matrix<double>& chances, const Targets& targets,
                   v1::HeadReview& review);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_REVIEW_CURVES_H_
