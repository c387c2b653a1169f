#ifndef ACCRETE_WORKER_TRAINING_LOOP_H_
#define ACCRETE_WORKER_TRAINING_LOOP_H_

#include <functional>
#include <memory>

#include "accrete/v1/services.pb.h"
#include "subnetworks/training/trainer.h"
#include "worker/task_host.h"

namespace accrete {

// Moments on the steady clock.
struct TaskTimes {
  double arrival = 0;
  double shared_seconds = 0;  // Spent since then on what later tasks will find ready.
};

using TrainerMaker = std::function<absl::StatusOr<std::unique_ptr<Trainer>>()>;

// Runs a new trainer to its end, from the lease's checkpoint if it has one. This is where time
// limits are kept, checkpoints made and orders obeyed. Cancelled: it was told to stop.
absl::StatusOr<TrainedFold> RunTraining(const v1::Lease& lease, const TrainerMaker& make,
                                        TaskTimes times, TaskHost& host);

}  // namespace accrete

#endif  // ACCRETE_WORKER_TRAINING_LOOP_H_
