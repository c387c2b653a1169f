#ifndef ACCRETE_ENSEMBLE_GENERATORS_VARIATIONS_H_
#define ACCRETE_ENSEMBLE_GENERATORS_VARIATIONS_H_

#include "accrete/v1/report.pb.h"
#include "base/random.h"
#include "subnetworks/training/estimates.h"

namespace accrete {

// A builder near the parent's, which may take some traits of `donor`, a recipe of the same family.
// A net that was still improving when it ended tends to get more training or more room; one that
// peaked early gets more regularisation or less training.
v1::Builder Vary(const v1::SubnetworkReport& parent, const v1::Builder& donor,
                 const TableShape& shape, Random& random);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_GENERATORS_VARIATIONS_H_
