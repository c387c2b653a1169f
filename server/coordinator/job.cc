#include "server/coordinator/job.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proto/spec/resolve.h"
#include "server/placement/placement.h"

namespace accrete {
namespace {

constexpr const char* kOnTime = "it reached the time limit";
constexpr int kMostCrashes = 3;

uint64_t EstimateMemory(const v1::Task& task, const TableShape& shape) {
  const double bytes = task.has_train() ? EstimateTrainingMemory(task.train().builder(), shape)
                                        : EstimateTableMemory(shape);
  return static_cast<uint64_t>(std::clamp(bytes, 0.0, 1e18));
}

}  // namespace

std::optional<double> Job::time_limit() const {
  return deadlines_ ? std::optional(deadlines_->limit()) : std::nullopt;
}

v1::Lease Job::StartTask(size_t place, v1::TaskRecord::Lease holder, Moment moment) {
  record_.mutable_status()->set_state(v1::JobStatus::RUNNING);
  clock_.Run(moment.now, moment.alone);
  holder.set_since(clock_.Elapsed(moment.now));
  v1::Lease lease;
  lease.set_id(holder.id());
  lease.set_job(id());
  *lease.mutable_task() = tasks_[place].task();
  lease.set_memory_bytes(std::max(tasks_[place].memory_bytes(), table_bytes_) - table_bytes_);
  lease.set_checkpoint(tasks_[place].checkpoint());
  if (deadlines_ && record_.phase() == v1::JobRecord::TRAINING) {
    holder.set_allowance(Allowance(place, holder.since(), moment.slots));
    lease.set_seconds(holder.allowance());
    const double spare = deadlines_->TrainingTarget(holder.since()) - record_.iteration_target();
    lease.set_most_seconds(holder.allowance() + std::max(spare, 0.0));
  }
  *tasks_.Move(place, v1::TaskRecord::LEASED).mutable_lease() = std::move(holder);
  return lease;
}

// If every task took its own, they would end just at the target.
double Job::Allowance(size_t place, double elapsed, int slots) const {
  std::vector<double> lengths;
  for (const size_t other : tasks_.leased()) {
    const v1::TaskRecord::Lease& lease = tasks_[other].lease();
    const double used = (elapsed - lease.since()) / std::max(lease.allowance(), 1e-9);
    lengths.push_back(tasks_[other].expected_seconds() * std::max(1 - used, 0.0));
  }
  for (const size_t other : tasks_.queued()) lengths.push_back(tasks_[other].expected_seconds());
  return std::max(record_.iteration_target() - elapsed, 0.0) * tasks_[place].expected_seconds() /
         Makespan(lengths, std::max(slots, static_cast<int>(tasks_.leased().size()) + 1));
}

void Job::AddBlob(size_t place, const std::string& hash) {
  if (std::ranges::count(tasks_[place].lease().written(), hash) == 0)
    tasks_.Edit(place).mutable_lease()->add_written(hash);
}

void Job::SetCheckpoint(size_t place, const std::string& hash) {
  tasks_.Edit(place).set_checkpoint(hash);
}

void Job::FinishTask(size_t place, const v1::TaskResult& result, Moment moment) {
  const double whole = clock_.Elapsed(moment.now) - tasks_[place].lease().since();
  const double shared =
      result.train().shared_seconds() > 0 ? std::min(result.train().shared_seconds(), whole) : 0;
  if (deadlines_) Postpone(record_.iteration_target() + shared / moment.slots, moment.now);
  v1::TaskRecord& finished = tasks_.Move(place, v1::TaskRecord::DONE);
  finished.set_seconds(finished.seconds() + whole - shared);
  *finished.mutable_result() = result;
  search_.Record(finished.task(), result, finished.seconds());

  if (record_.phase() == v1::JobRecord::MIXING) {
    record_.set_mixing_seconds(std::max(0.8 * record_.mixing_seconds(), finished.seconds()));
    return AfterIteration(moment);
  }
  if (record_.phase() == v1::JobRecord::REFITTING) return SkipLateRefits(moment.now);
  tasks_.DropIf([&](const v1::TaskRecord& other) { return !search_.Wants(other.task()); });
  if (tasks_.unfinished() == 0) BeginMixing(moment);
}

void Job::RequeueTask(size_t place, double now) {
  const v1::TaskRecord::Lease lost = tasks_[place].lease();
  const double elapsed = clock_.Elapsed(now);
  // The iteration waits for it, or its new attempt would get no time at all.
  if (deadlines_) Postpone(elapsed + lost.allowance(), now);
  v1::TaskRecord& task = tasks_.Move(place, v1::TaskRecord::QUEUED);
  if (!task.checkpoint().empty()) task.set_seconds(task.seconds() + elapsed - lost.since());
}

bool Job::RetryCrashedTask(size_t place, const std::string& crash, Moment moment) {
  v1::TaskRecord& task = tasks_.Edit(place);
  task.set_crashes(task.crashes() + 1);
  task.add_crashed_on(task.lease().worker());
  if (task.crashes() < kMostCrashes) {
    // The last try starts over, in case the checkpoint is the cause.
    if (task.crashes() == kMostCrashes - 1) task.clear_checkpoint();
    RequeueTask(place, moment.now);
    return true;
  }
  v1::TaskResult failed;
  failed.set_failure(absl::StrCat("its task crashed ", kMostCrashes, " times: ", crash));
  FinishTask(place, failed, moment);
  return false;
}

void Job::Postpone(double target, double now) {
  record_.set_iteration_target(
      std::max(record_.iteration_target(),
               std::min(target, deadlines_->TrainingTarget(clock_.Elapsed(now)))));
}

bool Job::Tick(Moment moment) {
  if (tasks_.leased().empty() || !deadlines_) return false;
  // Running over a little is better than having no model, or than losing an iteration's work.
  const double grace = 0.35 + 0.005 * deadlines_->limit();
  const double elapsed = clock_.Elapsed(moment.now);
  const bool ends_training =
      record_.phase() == v1::JobRecord::TRAINING &&
      elapsed >= deadlines_->TrainingCutoff() + (search_.HasWholeSubnetwork() ? 0 : grace);
  if (ends_training) BeginMixing(moment);
  const double overrun = search_.incumbent() == nullptr             ? 2 * grace
                         : record_.phase() == v1::JobRecord::MIXING ? grace
                                                                    : 0;
  if (!ended() && elapsed >= deadlines_->End() + overrun) EndOnTime(moment.now);
  return ends_training || ended();
}

bool Job::SetQueueAside(const std::string& reason, Moment moment) {
  const bool has_trained = record_.phase() == v1::JobRecord::REFITTING ||
                           std::ssize(tasks_.queued()) + 1 < record_.iteration_tasks();
  if (!deadlines_ || record_.phase() == v1::JobRecord::MIXING || !tasks_.leased().empty() ||
      !has_trained || !search_.HasWholeSubnetwork()) {
    return false;
  }
  if (record_.phase() == v1::JobRecord::REFITTING) {
    End(v1::JobStatus::FINISHED, record_.closing_reason(), moment.now);
    return true;
  }
  v1::TaskResult failed;
  failed.set_failure(reason);
  for (const size_t place : tasks_.queued()) search_.Record(tasks_[place].task(), failed, 0);
  BeginMixing(moment);
  return true;
}

void Job::PlanDeadlines(int slots) {
  record_.set_slots(slots);
  deadlines_.reset();
  if (const std::optional<double> limit = TimeLimit(search_.spec()))
    deadlines_.emplace(*limit, search_, record_.mixing_seconds(), slots);
}

void Job::AimIteration(double now) {
  if (!deadlines_) return;
  const double elapsed = clock_.Elapsed(now);
  record_.set_iteration_target(std::min(deadlines_->TrainingTarget(elapsed),
                                        elapsed + record_.time_share() * deadlines_->limit()));
}

void Job::ListTasks(v1::JobRecord::Phase phase, const std::vector<PlannedTask>& tasks) {
  std::vector<v1::TaskRecord> records(tasks.size());
  for (size_t place = 0; place < tasks.size(); ++place) {
    *records[place].mutable_task() = tasks[place].task;
    records[place].set_expected_seconds(tasks[place].seconds);
    records[place].set_memory_bytes(EstimateMemory(tasks[place].task, search_.shape()));
  }
  tasks_ = TaskList(std::move(records));
  tasks_are_new_ = true;
  record_.set_phase(phase);
}

void Job::BeginIteration(Moment moment) {
  const double elapsed = clock_.Elapsed(moment.now);
  std::optional<TimeBudget> budget;
  if (deadlines_) {
    budget = {deadlines_->limit(), std::max(deadlines_->TrainingTarget(elapsed) - elapsed, 1e-3),
              moment.slots};
  }
  const IterationPlan plan = search_.BeginIteration(budget);
  ListTasks(v1::JobRecord::TRAINING, plan.tasks);
  record_.set_iteration_tasks(static_cast<int>(plan.tasks.size()) + 1);
  record_.set_time_share(plan.time_share);
  AimIteration(moment.now);
  double needed = elapsed;
  for (const PlannedTask& planned : plan.tasks) needed += planned.seconds;
  record_.set_seconds_needed(needed);
}

void Job::BeginMixing(Moment moment) {
  std::optional<v1::Task> task = search_.BeginMixing();
  if (!task) return AfterIteration(moment);
  ListTasks(v1::JobRecord::MIXING, {{*std::move(task)}});
}

void Job::AfterIteration(Moment moment) {
  ListTasks(v1::JobRecord::MIXING, {});
  PlanDeadlines(moment.slots);
  const std::optional<std::string> reason = search_.ReasonToStop();
  const double elapsed = clock_.Elapsed(moment.now);
  // A shorter iteration would train nothing worth keeping.
  const bool is_late =
      deadlines_ && deadlines_->TrainingTarget(elapsed) - elapsed <= deadlines_->limit() / 100;
  if (!is_late && !reason) return BeginIteration(moment);
  if (search_.incumbent() == nullptr)
    return is_late ? EndOnTime(moment.now) : End(v1::JobStatus::FAILED, *reason, moment.now);
  ListTasks(v1::JobRecord::REFITTING, search_.BeginRefit());
  record_.set_closing_reason(is_late ? kOnTime : *reason);
  SkipLateRefits(moment.now);
}

// A refit cannot be cut short, so one that would not end in time is left out.
void Job::SkipLateRefits(double now) {
  tasks_.DropIf([&](const v1::TaskRecord& task) {
    return deadlines_ && task.state() == v1::TaskRecord::QUEUED &&
           clock_.Elapsed(now) + task.expected_seconds() > deadlines_->End();
  });
  if (tasks_.unfinished() == 0) End(v1::JobStatus::FINISHED, record_.closing_reason(), now);
}

void Job::EndOnTime(double now) {
  if (search_.incumbent() != nullptr) return End(v1::JobStatus::FINISHED, kOnTime, now);
  End(v1::JobStatus::FAILED,
      absl::StrCat("nothing could be trained in ", search_.spec().time(),
                   "; this table needs about --time ",
                   std::ceil(std::max(record_.seconds_needed(), 2 * deadlines_->limit())), "s"),
      now);
}

void Job::End(v1::JobStatus::State state, std::string reason, double now) {
  while (!tasks_.leased().empty()) RequeueTask(*tasks_.leased().begin(), now);
  record_.mutable_status()->set_state(state);
  record_.mutable_status()->set_reason(std::move(reason));
}

}  // namespace accrete
