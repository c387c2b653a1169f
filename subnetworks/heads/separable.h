#ifndef ACCRETE_SUBNETWORKS_HEADS_SEPARABLE_H_
#define ACCRETE_SUBNETWORKS_HEADS_SEPARABLE_H_

#include <memory>

#include "subnetworks/heads/head.h"

namespace accrete {

// The heads whose loss is a mean of one term for each logit: all but multiclass and joint ones.
std::unique_ptr<Head> MakeSeparableHead(const v1::Head& head);

// Higher logs of a prediction count as these, so that it stays finite.
inline constexpr double kLargestPoissonLogit = 30;
inline constexpr double kLargestLog = 708;

// An absolute error is rounded within this of 0, where its bare sign would be mostly noise.
inline constexpr double kAbsoluteCorner = 0.04;

// What boosting divides the slope of an absolute error by, which has no curvature of its own. A
// leaf's step is then about as long as its errors, whatever their size.
double AbsoluteCurvature(double error);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_HEADS_SEPARABLE_H_
