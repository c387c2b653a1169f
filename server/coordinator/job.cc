#include "server/coordinator/job.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/log.h"
#include "proto/spec/resolve.h"

namespace accrete {

namespace {

constexpr const char* kOnTime = "it reached the time limit";

}  // namespace

Job::Job(std::string id, Search search, double seconds_spent, int slots)
    : id_(std::move(id)), search_(std::move(search)), elapsed_(seconds_spent) {
  if (const std::optional<double> limit = TimeLimit(search_.spec())) {
    deadlines_.emplace(*limit).NoteIncumbent(search_, slots);
  }
  BeginIteration({.slots = slots});
}

v1::JobStatus Job::Status(double now) const {
  v1::JobStatus status;
  status.set_id(id_);
  status.set_state(state_);
  status.set_label(search_.spec().label());
  if (ended()) status.set_reason(reason_);
  status.set_has_model(search_.incumbent() != nullptr);
  if (status.has_model()) *status.mutable_evaluation() = search_.incumbent()->evaluation();
  status.set_iterations(static_cast<int>(search_.reports().size()));
  status.set_seconds(Elapsed(now));
  status.set_running_tasks(static_cast<int>(running_.size()));

  double progress = deadlines_ ? Elapsed(now) / deadlines_->limit() : 0;
  if (search_.spec().has_iterations() && !ended()) {
    const double left = static_cast<double>(queue_.size() + running_.size()) /
                        static_cast<double>(iteration_tasks_);
    progress = std::max(progress, (status.iterations() + 1 - left) / search_.spec().iterations());
  }
  status.set_progress(ended() ? 1 : std::min(progress, 1.0));
  return status;
}

std::set<std::string> Job::LiveBlobs() const {
  if (!ended()) return search_.LiveBlobs();
  const std::vector<std::string> model = search_.ModelBlobs();
  return {model.begin(), model.end()};
}

v1::Lease Job::StartTask(Moment moment) {
  if (state_ == v1::JobStatus::QUEUED) {
    origin_ = moment.now - elapsed_;
    state_ = v1::JobStatus::RUNNING;
  }
  Running started{.planned = queue_.front(), .since = Elapsed(moment.now)};
  v1::Lease lease;
  *lease.mutable_task() = started.planned.task;
  if (deadlines_ && phase_ == Phase::kTraining) {
    started.allowance = Allowance(started.since, moment.slots);
    lease.set_seconds(started.allowance);
    const double spare = deadlines_->TrainingTarget(started.since) - iteration_target_;
    lease.set_most_seconds(started.allowance + std::max(spare, 0.0));
  }
  queue_.pop_front();
  running_.emplace(lease.task().id(), std::move(started));
  return lease;
}

// For the first queued task. If every task took its own, they would end just at the target.
double Job::Allowance(double elapsed, int slots) const {
  std::vector<double> lengths;
  for (const auto& [id, other] : running_) {
    const double used = (elapsed - other.since) / std::max(other.allowance, 1e-9);
    lengths.push_back(other.planned.seconds * std::max(1 - used, 0.0));
  }
  for (const PlannedTask& queued : queue_) lengths.push_back(queued.seconds);
  return std::max(iteration_target_ - elapsed, 0.0) * queue_.front().seconds /
         Makespan(lengths, std::max(slots, static_cast<int>(running_.size()) + 1));
}

void Job::FinishTask(uint64_t task, const v1::TaskResult& result, Moment moment) {
  const Running finished = std::move(running_.extract(task).mapped());
  const double whole = Elapsed(moment.now) - finished.since;
  const double shared =
      result.train().shared_seconds() > 0 ? std::min(result.train().shared_seconds(), whole) : 0;
  const double seconds = whole - shared;
  if (deadlines_) Postpone(iteration_target_ + shared / moment.slots, moment.now);
  search_.Record(finished.planned.task, result, seconds);
  if (phase_ == Phase::kMixing) {
    if (deadlines_) deadlines_->NoteMixing(seconds);
    return AfterIteration(moment);
  }
  if (phase_ == Phase::kRefitting) return SkipLateRefits(moment.now);
  std::erase_if(queue_, [&](const PlannedTask& queued) { return !search_.Wants(queued.task); });
  std::erase_if(running_,
                [&](const auto& entry) { return !search_.Wants(entry.second.planned.task); });
  if (queue_.empty() && running_.empty()) BeginMixing(moment);
}

void Job::RequeueTask(uint64_t task, double now) {
  Running lost = std::move(running_.extract(task).mapped());
  // The iteration waits for it, or its new attempt would get no time at all.
  if (deadlines_) Postpone(Elapsed(now) + lost.allowance, now);
  queue_.push_front(std::move(lost.planned));
}

void Job::Postpone(double target, double now) {
  iteration_target_ =
      std::max(iteration_target_, std::min(target, deadlines_->TrainingTarget(Elapsed(now))));
}

double Job::LeaseSeconds() const {
  return deadlines_ ? std::clamp(deadlines_->limit() / 10, 1.5, kLongestLease) : kLongestLease;
}

void Job::Tick(Moment moment) {
  if (state_ != v1::JobStatus::RUNNING || !deadlines_) return;
  // Running over a little is better than having no model, or than losing an iteration's work.
  const double grace = 0.35 + 0.005 * deadlines_->limit();
  const double elapsed = Elapsed(moment.now);
  if (phase_ == Phase::kTraining &&
      elapsed >= deadlines_->TrainingCutoff() + (search_.HasWholeSubnetwork() ? 0 : grace)) {
    BeginMixing(moment);
  }
  const double overrun = search_.incumbent() == nullptr ? 2 * grace
                         : phase_ == Phase::kMixing     ? grace
                                                        : 0;
  if (!ended() && elapsed >= deadlines_->End() + overrun) EndOnTime(moment.now);
}

void Job::Cancel(double now) {
  if (!ended()) End(v1::JobStatus::CANCELLED, "it was cancelled", now);
}

double Job::Elapsed(double now) const {
  return state_ == v1::JobStatus::RUNNING ? now - origin_ : elapsed_;
}

void Job::BeginIteration(Moment moment) {
  const double elapsed = Elapsed(moment.now);
  std::optional<TimeBudget> budget;
  if (deadlines_) {
    budget = {deadlines_->limit(), std::max(deadlines_->TrainingTarget(elapsed) - elapsed, 1e-3),
              moment.slots};
  }
  const IterationPlan plan = search_.BeginIteration(budget);
  if (budget) {
    iteration_target_ =
        elapsed + std::min(budget->seconds_left, plan.time_share * budget->seconds_total);
  }
  queue_.assign(plan.tasks.begin(), plan.tasks.end());
  iteration_tasks_ = queue_.size() + 1;
  phase_ = Phase::kTraining;
  seconds_needed_ = elapsed;
  for (const PlannedTask& planned : plan.tasks) seconds_needed_ += planned.seconds;
}

void Job::BeginMixing(Moment moment) {
  queue_.clear();
  running_.clear();
  phase_ = Phase::kMixing;
  if (std::optional<v1::Task> task = search_.BeginMixing()) {
    queue_.push_back({*std::move(task)});
  } else {
    AfterIteration(moment);
  }
}

void Job::AfterIteration(Moment moment) {
  const v1::CandidateReport* incumbent = search_.incumbent();
  if (incumbent != nullptr) {
    Log(absl::StrCat("job ", id_, ": iteration ", search_.reports().size() - 1, " has objective ",
                     incumbent->objective()));
  }
  const std::optional<std::string> reason = search_.ReasonToStop();
  bool is_late = false;
  if (const double elapsed = Elapsed(moment.now); deadlines_) {
    deadlines_->NoteIncumbent(search_, moment.slots);
    // A shorter iteration would train nothing worth keeping.
    is_late = deadlines_->TrainingTarget(elapsed) - elapsed <= deadlines_->limit() / 100;
  }
  if (!is_late && !reason) return BeginIteration(moment);
  if (incumbent != nullptr) return BeginRefit(is_late ? kOnTime : *reason, moment.now);
  if (is_late) return EndOnTime(moment.now);
  End(v1::JobStatus::FAILED, *reason, moment.now);
}

void Job::BeginRefit(std::string reason, double now) {
  const std::vector<PlannedTask> tasks = search_.PlanRefit();
  queue_.assign(tasks.begin(), tasks.end());
  phase_ = Phase::kRefitting;
  reason_ = std::move(reason);
  SkipLateRefits(now);
}

// A refit cannot be cut short, so one that would not end in time is left out.
void Job::SkipLateRefits(double now) {
  std::erase_if(queue_, [&](const PlannedTask& queued) {
    return deadlines_ && Elapsed(now) + queued.seconds > deadlines_->End();
  });
  if (queue_.empty() && running_.empty()) End(v1::JobStatus::FINISHED, reason_, now);
}

void Job::EndOnTime(double now) {
  if (search_.incumbent() != nullptr) return End(v1::JobStatus::FINISHED, kOnTime, now);
  End(v1::JobStatus::FAILED,
      absl::StrCat("nothing could be trained in ", search_.spec().time(),
                   "; this table needs about --time ",
                   std::ceil(std::max(seconds_needed_, 2 * deadlines_->limit())), "s"),
      now);
}

void Job::End(v1::JobStatus::State state, std::string reason, double now) {
  elapsed_ = Elapsed(now);
  state_ = state;
  reason_ = std::move(reason);
  queue_.clear();
  running_.clear();
  Log(absl::StrCat("job ", id_, " ended: ", reason_));
}

}  // namespace accrete
