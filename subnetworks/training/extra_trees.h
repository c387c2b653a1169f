#ifndef ACCRETE_SUBNETWORKS_TRAINING_EXTRA_TREES_H_
#define ACCRETE_SUBNETWORKS_TRAINING_EXTRA_TREES_H_

#include "subnetworks/training/trainer.h"

namespace accrete {

// The family of extra trees. See StartTraining.
absl::StatusOr<std::unique_ptr<Trainer>> StartExtraTrees(const v1::ExtraTreesRecipe& recipe,
                                                         const FoldInputs& inputs);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_EXTRA_TREES_H_
