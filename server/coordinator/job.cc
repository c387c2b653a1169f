#include "server/coordinator/job.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/log.h"
#include "proto/spec/resolve.h"

namespace accrete {

Job::Job(std::string id, Search search, double seconds_spent)
    : id_(std::move(id)),
      search_(std::move(search)),
      limit_(TimeLimit(search_.spec())),
      elapsed_(seconds_spent) {
  BeginIteration({});
}

v1::JobStatus Job::Status(double now) const {
  v1::JobStatus status;
  status.set_id(id_);
  status.set_state(state_);
  status.set_label(search_.spec().label());
  status.set_reason(reason_);
  status.set_has_model(search_.incumbent() != nullptr);
  if (status.has_model()) *status.mutable_evaluation() = search_.incumbent()->evaluation();
  status.set_iterations(static_cast<int>(search_.reports().size()));
  status.set_seconds(Elapsed(now));
  status.set_running_tasks(static_cast<int>(running_.size()));

  double progress = limit_ ? Elapsed(now) / *limit_ : 0;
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
  Running started{.task = queue_.front(), .since = Elapsed(moment.now)};
  v1::Lease lease;
  *lease.mutable_task() = started.task;
  if (limit_ && !mixing_) {
    std::vector<double> running;
    for (const auto& [id, other] : running_) {
      const double used = (started.since - other.since) / std::max(other.allowance, 1e-9);
      running.push_back(std::max(1 - used, 0.0));
    }
    started.allowance =
        TimeAllowance(queue_.size(), running, moment.slots, iteration_target_ - started.since);
    lease.set_seconds(started.allowance);
  }
  queue_.pop_front();
  running_.emplace(lease.task().id(), std::move(started));
  return lease;
}

void Job::FinishTask(uint64_t task, const v1::TaskResult& result, Moment moment) {
  const Running finished = std::move(running_.extract(task).mapped());
  const double seconds = Elapsed(moment.now) - finished.since;
  search_.Record(finished.task, result, seconds);
  if (mixing_) {
    longest_mix_ = std::max(longest_mix_, seconds);
    AfterIteration(moment);
  } else if (queue_.empty() && running_.empty()) {
    BeginMixing(moment);
  }
}

void Job::RequeueTask(uint64_t task, double now) {
  Running lost = std::move(running_.extract(task).mapped());
  // The iteration waits for it, or its new attempt would get no time at all.
  if (limit_)
    iteration_target_ =
        std::min(TrainingTarget(), std::max(iteration_target_, Elapsed(now) + lost.allowance));
  queue_.push_front(std::move(lost.task));
}

double Job::LeaseSeconds() const {
  return limit_ ? std::clamp(*limit_ / 10, 1.5, kLongestLease) : kLongestLease;
}

void Job::Tick(Moment moment) {
  if (state_ != v1::JobStatus::RUNNING || !limit_) return;
  if (!mixing_ && Elapsed(moment.now) >= TrainingCutoff()) BeginMixing(moment);
  // A late model is better than none, so the first mixing may run over a little.
  const double grace = search_.incumbent() == nullptr ? 0.5 + 0.01 * *limit_ : 0;
  if (!ended() && Elapsed(moment.now) >= *limit_ + grace) EndOnTime(moment.now);
}

void Job::Cancel(double now) {
  if (!ended()) End(v1::JobStatus::CANCELLED, "it was cancelled", now);
}

double Job::Elapsed(double now) const {
  return state_ == v1::JobStatus::RUNNING ? now - origin_ : elapsed_;
}

// Training that is not over by then is dropped, to leave time for mixing and for the model file.
double Job::TrainingCutoff() const { return *limit_ - 1.5 * longest_mix_ - 0.005 * *limit_; }

// Tasks aim for an earlier moment, as each runs over by its last step.
double Job::TrainingTarget() const {
  return TrainingCutoff() - std::min(0.15 * *limit_, 0.2 + 0.005 * *limit_);
}

void Job::BeginIteration(Moment moment) {
  const double elapsed = Elapsed(moment.now);
  std::optional<TimeBudget> budget;
  if (limit_) budget = {*limit_, TrainingTarget() - elapsed, moment.slots};
  const IterationPlan plan = search_.BeginIteration(budget);
  if (limit_) iteration_target_ = std::min(TrainingTarget(), elapsed + plan.time_share * *limit_);
  queue_.assign(plan.tasks.begin(), plan.tasks.end());
  iteration_tasks_ = queue_.size() + 1;
  mixing_ = false;
  seconds_needed_ = elapsed + plan.estimated_seconds;
}

void Job::BeginMixing(Moment moment) {
  queue_.clear();
  running_.clear();
  mixing_ = true;
  if (std::optional<v1::Task> task = search_.BeginMixing()) {
    queue_.push_back(*std::move(task));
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
  // An iteration shorter than a fiftieth of the job would train nothing worth keeping.
  if (limit_ && Elapsed(moment.now) + *limit_ / 50 >= TrainingTarget()) {
    EndOnTime(moment.now);
  } else if (reason) {
    End(incumbent == nullptr ? v1::JobStatus::FAILED : v1::JobStatus::FINISHED, *reason,
        moment.now);
  } else {
    BeginIteration(moment);
  }
}

void Job::EndOnTime(double now) {
  if (search_.incumbent() != nullptr)
    return End(v1::JobStatus::FINISHED, "it reached the time limit", now);
  End(v1::JobStatus::FAILED,
      absl::StrCat("nothing could be trained in ", search_.spec().time(),
                   "; this table needs about --time ",
                   std::ceil(std::max(seconds_needed_, 2 * *limit_)), "s"),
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
