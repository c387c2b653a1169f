#ifndef ACCRETE_ENSEMBLE_MIXING_MIX_H_
#define ACCRETE_ENSEMBLE_MIXING_MIX_H_

#include "accrete/v1/task.pb.h"
#include "ensemble/mixing/outputs.h"

namespace accrete {

// Does a mix task: scores its new subnetworks, and weighs and scores its candidates.
v1::MixResult Mix(const v1::MixTask& task, const MixInputs& inputs);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MIXING_MIX_H_
