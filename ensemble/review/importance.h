#ifndef ACCRETE_ENSEMBLE_REVIEW_IMPORTANCE_H_
#define ACCRETE_ENSEMBLE_REVIEW_IMPORTANCE_H_

#include "ensemble/review/probe.h"

namespace accrete {

// Gives the review its importances, unless the deadline leaves some input without one.
void MeasureImportance(const Probes& probes, double deadline, v1::Review& review);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_REVIEW_IMPORTANCE_H_
