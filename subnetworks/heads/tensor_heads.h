#ifndef ACCRETE_SUBNETWORKS_HEADS_TENSOR_HEADS_H_
#define ACCRETE_SUBNETWORKS_HEADS_TENSOR_HEADS_H_

// The heads without labels. Their labels are those of table/tensor_labels.h, and a row's loss is a
// mean over those that are no gaps, or 0 if there are none.
//
// Reconstruction has a logit for each value. Next-step has for each step the means of the next
// one's channels, and then about the logs of their deviations. Both predict the same in the
// column's units.

#include <memory>
#include <span>

#include "subnetworks/heads/head.h"

namespace accrete {

std::unique_ptr<Head> MakeTensorHead(const v1::Head& head);

// A forecast's deviation stays above this share of its channel's, so the loss has a floor.
inline constexpr double kLeastDeviation = 1e-3;

// Both are means over the labels that are no gaps, and NaN without any. A run of whole steps will
// do, if the prediction starts at the same one.
// In units of each channel's deviation.
double MeanSquaredError(const v1::Head& head, std::span<const double> prediction, Labels labels);
// For a next-step head, in the column's units.
double MeanNegativeLogLikelihood(const v1::Head& head, std::span<const double> prediction,
                                 Labels labels);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_HEADS_TENSOR_HEADS_H_
