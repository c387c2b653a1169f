#ifndef ACCRETE_WORKER_TRAINING_LOOP_H_
#define ACCRETE_WORKER_TRAINING_LOOP_H_

#include "accrete/v1/services.pb.h"
#include "subnetworks/training/trainer.h"
#include "worker/task_host.h"

namespace accrete {

// Moments on the steady clock.
struct TaskTimes {
  double arrival = 0;
  double shared_seconds = 0;  // Spent since then on what later tasks will find ready.
};

// Trains the lease's builder to its end, from its checkpoint if it has one. This is where time
// limits are kept, checkpoints made and orders obeyed. Cancelled: it was told to stop.
absl::StatusOr<TrainedFold> RunTraining(const v1::Lease& lease, const FoldInputs& inputs,
                                        TaskTimes times, TaskHost& host);

}  // namespace accrete

#endif  // ACCRETE_WORKER_TRAINING_LOOP_H_
