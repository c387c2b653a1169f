#ifndef ACCRETE_SUBNETWORKS_TRAINING_BOOSTED_TREES_H_
#define ACCRETE_SUBNETWORKS_TRAINING_BOOSTED_TREES_H_

#include "subnetworks/training/trainer.h"

namespace accrete {

// The family of boosted trees. See StartTraining.
absl::StatusOr<std::unique_ptr<Trainer>> StartBoostedTrees(const v1::BoostedTreesRecipe& recipe,
                                                           const v1::Link& link,
                                                           const FoldInputs& inputs);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_BOOSTED_TREES_H_
