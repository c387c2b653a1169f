#ifndef ACCRETE_SUBNETWORKS_TRAINING_NET_TRAINER_H_
#define ACCRETE_SUBNETWORKS_TRAINING_NET_TRAINER_H_

#include "subnetworks/training/trainer.h"

namespace accrete {

// The family of nets. See StartTraining and EstimateSeconds.
absl::StatusOr<std::unique_ptr<Trainer>> StartNet(const v1::NetRecipe& recipe,
                                                  const FoldInputs& inputs);
double EstimateNetSeconds(const v1::NetRecipe& recipe, const TableShape& shape);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_NET_TRAINER_H_
