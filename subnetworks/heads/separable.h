#ifndef ACCRETE_SUBNETWORKS_HEADS_SEPARABLE_H_
#define ACCRETE_SUBNETWORKS_HEADS_SEPARABLE_H_

#include <memory>

#include "subnetworks/heads/head.h"

namespace accrete {

// The heads whose loss is a mean of one term for each logit: all but multiclass and joint ones.
std::unique_ptr<Head> MakeSeparableHead(const v1::Head& head);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_HEADS_SEPARABLE_H_
