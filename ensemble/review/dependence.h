#ifndef ACCRETE_ENSEMBLE_REVIEW_DEPENDENCE_H_
#define ACCRETE_ENSEMBLE_REVIEW_DEPENDENCE_H_

#include "ensemble/review/probe.h"

namespace accrete {

// Gives the review's heads their partial dependences on its most important columns, unless no block
// is done by the deadline.
void MeasureDependence(const Probes& probes, double deadline, v1::Review& review);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_REVIEW_DEPENDENCE_H_
