#ifndef ACCRETE_SUBNETWORKS_TRAINING_REPLICA_TRAINER_H_
#define ACCRETE_SUBNETWORKS_TRAINING_REPLICA_TRAINER_H_

#include <memory>

#include "subnetworks/training/parameter_group.h"
#include "subnetworks/training/trainer.h"

namespace accrete {

// One of the trainers of a replicated net. It is done only while it leads, so the others go on
// until they are stopped. `builder` is a resolved net, and `group` outlives the trainer.
absl::StatusOr<std::unique_ptr<Trainer>> StartReplica(const v1::Builder& builder,
                                                      const FoldInputs& inputs,
                                                      ParameterGroup& group);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_REPLICA_TRAINER_H_
