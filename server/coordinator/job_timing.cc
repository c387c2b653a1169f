// How a job with a time limit shares it among its tasks.

#include <algorithm>
#include <numeric>

#include "proto/spec/resolve.h"
#include "server/coordinator/job.h"
#include "server/placement/placement.h"

namespace accrete {

std::optional<double> Job::time_limit() const {
  return deadlines_ ? std::optional(deadlines_->limit()) : std::nullopt;
}

std::vector<double> Job::RemainingLengths(double elapsed) const {
  std::vector<double> lengths;
  const auto add = [&](const v1::TaskRecord& row, double used) {
    if (!row.is_copy() && row.task().has_train())
      lengths.push_back(row.expected_seconds() * std::max(1 - used, 0.0));
  };
  for (const size_t place : tasks_.leased()) {
    const v1::TaskRecord::Lease& lease = tasks_[place].lease();
    add(tasks_[place], (elapsed - lease.since()) / std::max(lease.allowance(), 1e-9));
  }
  for (const size_t place : tasks_.queued()) add(tasks_[place], 0);
  return lengths;
}

// If every task took its own, they would end just at the target.
double Job::Allowance(size_t place, double elapsed, int slots) const {
  const v1::TaskRecord& row = tasks_[place];
  for (const size_t other : tasks_.CopiesOf(place)) {
    const v1::TaskRecord::Lease& lease = tasks_[other].lease();
    if (!row.group().servers().empty() && tasks_[other].has_lease())
      return std::max(lease.since() + lease.allowance() - elapsed, 0.0);
  }
  const int lanes = std::max(slots, static_cast<int>(tasks_.leased().size()) + 1) /
                    std::max(row.group().replicas(), 1);
  const double makespan = Makespan(RemainingLengths(elapsed), std::max(lanes, 1));
  return std::max(record_.iteration_target() - elapsed, 0.0) * row.expected_seconds() /
         std::max(makespan, row.expected_seconds());
}

void Job::Postpone(double target, double now) {
  if (!deadlines_) return;
  record_.set_iteration_target(
      std::max(record_.iteration_target(),
               std::min(target, deadlines_->TrainingTarget(clock_.Elapsed(now)))));
}

void Job::PlanDeadlines(int slots) {
  record_.set_slots(slots);
  deadlines_.reset();
  const std::optional<double> limit = TimeLimit(search_.spec());
  if (!limit) return;
  // Every open iteration may be waiting for its mix task at the end.
  const int mixes = std::max(search_.CountOpenIterations(), 1);
  deadlines_.emplace(*limit, search_, mixes * record_.mixing_seconds(), slots);
}

void Job::AimTraining(double now) {
  if (!deadlines_) return;
  const double elapsed = clock_.Elapsed(now);
  record_.set_iteration_target(std::min(deadlines_->TrainingTarget(elapsed),
                                        elapsed + record_.time_share() * deadlines_->limit()));
}

double Job::FreeSeconds(Moment moment) const {
  const double elapsed = clock_.Elapsed(moment.now);
  const std::vector<double> lengths = RemainingLengths(elapsed);
  return deadlines_->TrainingTarget(elapsed) - elapsed -
         std::reduce(lengths.begin(), lengths.end()) / moment.slots;
}

}  // namespace accrete
