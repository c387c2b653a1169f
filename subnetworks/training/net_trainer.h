#ifndef ACCRETE_SUBNETWORKS_TRAINING_NET_TRAINER_H_
#define ACCRETE_SUBNETWORKS_TRAINING_NET_TRAINER_H_

#include "subnetworks/training/trainer.h"

namespace accrete {

// A multiply and an add, once forward and twice backward.
inline constexpr double kOperationsPerParameter = 6;

// The family of nets. See StartTraining.
absl::StatusOr<std::unique_ptr<Trainer>> StartNet(const v1::NetRecipe& recipe, const v1::Link& link,
                                                  const FoldInputs& inputs);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_NET_TRAINER_H_
