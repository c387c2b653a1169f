#ifndef ACCRETE_SUBNETWORKS_HEADS_LINK_H_
#define ACCRETE_SUBNETWORKS_HEADS_LINK_H_

#include "accrete/v1/subnetwork.pb.h"
#include "accrete/v1/table.pb.h"
#include "base/matrix.h"

namespace accrete {

// Whether a model with this link can serve the head.
bool Suits(const v1::Link& link, const v1::Head& head);

struct LinkStep {
  double slope = 0;
  double curvature = 0;  // Safe to divide the slope by.
};

// What a member with a log link descends, by its output: the Poisson loss, or for a head that fits
// the median, the absolute error.
LinkStep LogLinkStep(const v1::Link::Log& link, const v1::Head& head, double output, double label);

// Turns a model's outputs into the head's logits.
Matrix<float> ApplyLink(const v1::Link& link, const v1::Head& head, Matrix<float> outputs);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_HEADS_LINK_H_
