// The attempts at a job's tasks. A task may have several at once, as replicas or because one
// straggles. Each has a row, of which one is no copy, and the first result ends them all.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/coordinator/job.h"

namespace accrete {
namespace {

constexpr int kMostCrashes = 3;
constexpr int kMostRestarts = 2;

// A task straggles once it is this long past a multiple of its like. An estimate is less sure than
// what the subnetwork's other folds took.
constexpr double kLeastDelay = 2;
constexpr double kTimesMeasured = 2;
constexpr double kTimesEstimated = 4;

v1::TaskRecord CopyOf(v1::TaskRecord row) {
  row.set_is_copy(true);
  return row;
}

}  // namespace

v1::Lease Job::StartTask(size_t place, v1::TaskRecord::Lease holder, Moment moment) {
  record_.mutable_status()->set_state(v1::JobStatus::RUNNING);
  clock_.Run(moment.now, moment.alone);
  holder.set_since(clock_.Elapsed(moment.now));
  holder.set_checkpoint(tasks_[place].checkpoint());
  v1::Lease lease;
  lease.set_id(holder.id());
  lease.set_job(id());
  *lease.mutable_task() = tasks_[place].task();
  lease.set_checkpoint(holder.checkpoint());
  if (deadlines_ && lease.task().has_train() && !lease.task().train().has_refit()) {
    holder.set_allowance(Allowance(place, holder.since(), moment.slots));
    lease.set_seconds(holder.allowance());
    const double spare = deadlines_->TrainingTarget(holder.since()) - record_.iteration_target();
    lease.set_most_seconds(holder.allowance() + std::max(spare, 0.0));
  }
  tasks_.Lease(place, std::move(holder));
  return lease;
}

void Job::AddBlob(size_t place, const std::string& hash) {
  tasks_.Edit(place).mutable_lease()->add_written(hash);
}

void Job::SetCheckpoint(size_t place, const std::string& hash) {
  tasks_.Edit(place).set_checkpoint(hash);
  for (const size_t other : tasks_.CopiesOf(place)) tasks_.Edit(other).set_checkpoint(hash);
}

void Job::RequeueTask(size_t place, double now) {
  const v1::TaskRecord::Lease lost = tasks_[place].lease();
  const std::vector<size_t> copies = tasks_.CopiesOf(place);
  const bool has_rival = !copies.empty() && tasks_[place].group().servers().empty();
  if (has_rival && tasks_[copies.front()].has_lease()) {
    tasks_.Edit(copies.front()).set_is_copy(false);
    tasks_.Edit(copies.front()).clear_rival();
    return tasks_.Drop({place});
  }
  if (has_rival) tasks_.Drop(copies);

  const double elapsed = clock_.Elapsed(now);
  // The iteration waits for it, or its new attempt would get no time at all.
  Postpone(elapsed + lost.allowance(), now);
  v1::TaskRecord& row = tasks_.Move(place, v1::TaskRecord::QUEUED);
  if (!row.checkpoint().empty()) row.set_seconds(row.seconds() + elapsed - lost.since());
}

bool Job::RetryCrashedTask(size_t place, const std::string& crash, Moment moment) {
  v1::TaskRecord& row = tasks_.Edit(place);
  row.add_crashed_on(row.lease().worker());
  if (row.crashed_on_size() >= kMostCrashes) {
    v1::TaskResult failed;
    failed.set_failure(absl::StrCat("its task crashed ", kMostCrashes, " times: ", crash));
    FinishTask(place, failed, moment);
    return false;
  }
  if (row.crashed_on_size() < kMostCrashes - 1) {
    RequeueTask(place, moment.now);
    return true;
  }
  // The last try starts over, in case the checkpoint or the servers are the cause.
  SetCheckpoint(place, "");
  row.group().servers().empty() ? RequeueTask(place, moment.now) : Disband(place, moment.now);
  return true;
}

void Job::SetGroup(size_t place, const v1::TaskRecord::Group& group) {
  *tasks_.Edit(place).mutable_group() = group;
  for (int replica = 1; replica < group.replicas(); ++replica) tasks_.Add(CopyOf(tasks_[place]));
}

void Job::Disband(size_t place, double now) {
  tasks_.Drop(tasks_.CopiesOf(place));
  v1::TaskRecord& row = tasks_.Edit(place);
  row.set_is_copy(false);
  row.clear_rival();
  if (row.has_group()) {
    row.mutable_group()->clear_id();
    row.mutable_group()->clear_servers();
  }
  if (row.has_lease()) RequeueTask(place, now);
}

bool Job::IsStraggling(size_t place, double now) const {
  const v1::TaskRecord& row = tasks_[place];
  const double elapsed = clock_.Elapsed(now);
  const double delay = elapsed - row.lease().since() - search_.longest_shared() - kLeastDelay;
  // Replicas take over each other's work as it is.
  if (delay < 0 || row.restarts() >= kMostRestarts || !row.group().servers().empty()) return false;

  const v1::TrainTask& train = row.task().train();
  const bool is_fold = row.task().has_train() && !train.has_refit();
  const std::optional<double> measured =
      is_fold ? search_.SecondsOfOtherFolds(train) : std::nullopt;
  const double usual =
      measured.value_or(row.task().has_mix() ? record_.mixing_seconds() : row.expected_seconds());
  // A copy that had to hurry might win with a worse model.
  const bool has_time =
      !deadlines_ || !is_fold || elapsed + usual <= deadlines_->TrainingTarget(elapsed);
  return has_time && delay > usual * (measured ? kTimesMeasured : kTimesEstimated) &&
         tasks_.CopiesOf(place).empty();
}

void Job::StartAgain(size_t place, double now) {
  v1::TaskRecord& row = tasks_.Edit(place);
  row.set_restarts(row.restarts() + 1);
  Postpone(clock_.Elapsed(now) + row.lease().allowance(), now);
  v1::TaskRecord copy = CopyOf(row);
  copy.set_rival(row.lease().worker());
  tasks_.Add(std::move(copy));
}

}  // namespace accrete
