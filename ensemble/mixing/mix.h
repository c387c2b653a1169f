#ifndef ACCRETE_ENSEMBLE_MIXING_MIX_H_
#define ACCRETE_ENSEMBLE_MIXING_MIX_H_

#include <span>

#include "accrete/v1/task.pb.h"
#include "base/matrix.h"
#include "table/table.h"

namespace accrete {

// Does a mix task. `logits` has those of each of its subnetworks, for the rows of `targets`.
v1::MixResult Mix(const v1::MixTask& task, const v1::Head& head, const Targets& targets,
                  std::span<const Matrix<float>> logits);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MIXING_MIX_H_
