#include "worker/training_loop.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "base/clock.h"
#include "base/status.h"

namespace accrete {
namespace {

// A model of one step would waste all the set-up before it.
constexpr double kLeastShareOfSetUp = 0.15;
// However often checkpoints are asked for, they take no more than a tenth of the time.
constexpr double kTrainingPerCheckpoint = 9;

struct Run {
  void Carry(Checkpoint& checkpoint) {
    checkpoint.Carry(time_used);
    trainer->Carry(checkpoint);
  }

  std::unique_ptr<Trainer> trainer;
  double time_used = 0;  // See Trainer::Advance.
};

absl::StatusOr<Run> SetUp(const TrainerMaker& make, TaskHost& host) {
  const double start = SteadySeconds();
  Run run;
  ASSIGN_OR_RETURN(run.trainer, make());
  if (host.journal() != nullptr) host.journal()->NoteSetUp(start);
  return run;
}

absl::StatusOr<Run> Start(const v1::Lease& lease, const TrainerMaker& make, TaskHost& host) {
  ASSIGN_OR_RETURN(Run run, SetUp(make, host));
  if (lease.checkpoint().empty()) return run;
  ASSIGN_OR_RETURN(const SharedBlob saved, host.GetBlob(lease.checkpoint()));
  Checkpoint checkpoint(saved.blob);
  run.Carry(checkpoint);
  if (checkpoint.IsRestored()) return run;
  // It is from another version of accrete.
  run = Run();
  return SetUp(make, host);
}

// Gives the seconds that it took.
absl::StatusOr<double> Save(Run& run, TaskHost& host) {
  const double start = SteadySeconds();
  RETURN_IF_ERROR(run.trainer->GatherState());
  Checkpoint checkpoint;
  run.Carry(checkpoint);
  host.SaveCheckpoint(checkpoint.Pack());
  return SteadySeconds() - start;
}

}  // namespace

absl::StatusOr<TrainedFold> RunTraining(const v1::Lease& lease, const TrainerMaker& make,
                                        TaskTimes times, TaskHost& host) {
  const absl::Status stopped = absl::CancelledError("it was told to stop");
  ASSIGN_OR_RETURN(Run run, Start(lease, make, host));
  const double connecting = SteadySeconds();
  RETURN_IF_ERROR(run.trainer->Connect());
  const double start = SteadySeconds();
  times.shared_seconds += start - connecting;  // No forecast could know how long that takes.
  const double set_up = start - times.arrival;
  const double seconds =
      std::max(std::min(times.shared_seconds + lease.seconds(), lease.most_seconds()) - set_up,
               kLeastShareOfSetUp * set_up + 1e-6);
  const double used_before = run.time_used;
  double next_checkpoint = start + lease.checkpoint_seconds();
  // A net ends with a check of the held-out rows, which must fit into the time too.
  double longest_check = 0;
  if (host.order() >= Order::kLeave) return stopped;

  while (true) {
    const double before = SteadySeconds();
    if (lease.has_seconds())
      run.time_used = std::lerp(used_before, 1.0, (before + longest_check - start) / seconds);
    RETURN_IF_ERROR(run.trainer->Advance(run.time_used));
    if (run.trainer->done()) return run.trainer->Finish();

    const double now = SteadySeconds();
    if (lease.task().train().builder().has_net())
      longest_check = std::max(longest_check, now - before);
    const Order order = host.order();
    const bool saves = lease.checkpoint_seconds() > 0 && run.trainer->keeps_checkpoints();
    const bool pauses = order >= Order::kLeave || (order == Order::kYield && now > start + set_up);
    if (order == Order::kDrop || (pauses && !saves)) return stopped;
    if (!saves || !run.trainer->can_save() || (!pauses && now < next_checkpoint)) continue;
    ASSIGN_OR_RETURN(const double cost, Save(run, host));
    if (pauses) return stopped;
    next_checkpoint =
        now + cost + std::max(lease.checkpoint_seconds(), kTrainingPerCheckpoint * cost);
  }
}

}  // namespace accrete
