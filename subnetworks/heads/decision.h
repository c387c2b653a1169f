#ifndef ACCRETE_SUBNETWORKS_HEADS_DECISION_H_
#define ACCRETE_SUBNETWORKS_HEADS_DECISION_H_

// From the probabilities of a binary or multiclass head to one class.

#include <span>

#include "accrete/v1/table.pb.h"

namespace accrete {

// The first of equally good classes.
int Decide(const v1::Decision& decision, std::span<const double> chances);

// How nearly the decision went another way: 1 on a knife's edge, and 0 if it is beyond doubt.
double Closeness(const v1::Decision& decision, std::span<const double> chances);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_HEADS_DECISION_H_
