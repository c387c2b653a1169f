#include "worker/activity_reporter.h"

#include <utility>

namespace accrete {
namespace {

using Span = v1::Activity::Span;

constexpr double kStretchSeconds = 1;

v1::Activity HeadingOf(const v1::Lease& lease, const Slot& slot) {
  v1::Activity heading;
  heading.set_job(lease.job());
  heading.set_worker(slot.worker.id());
  heading.set_host(slot.worker.host());
  heading.set_slot(slot.number);
  heading.set_task(lease.task().id());
  heading.set_given_at(lease.given_at());
  const v1::TrainTask& train = lease.task().train();
  heading.set_subnetwork(train.subnetwork());
  heading.set_fold(train.fold());
  heading.set_is_refit(train.has_refit());
  return heading;
}

Span::Kind WorkOf(const v1::Task& task) {
  if (task.has_mix()) return Span::MIXING;
  return task.has_review() ? Span::REVIEWING : Span::TRAINING;
}

void CountFrom(double origin, v1::Activity& activity) {
  for (auto* spans : {activity.mutable_phases(), activity.mutable_details()}) {
    for (Span& span : *spans) {
      span.set_start(span.start() - origin);
      span.set_end(span.end() - origin);
    }
  }
  for (v1::Activity::Check& check : *activity.mutable_checks())
    check.set_time(check.time() - origin);
}

}  // namespace

ActivityReporter::ActivityReporter(const v1::Lease& lease, const Slot& slot)
    : heading_(HeadingOf(lease, slot)), work_(WorkOf(lease.task())), phase_start_(slot.idle_since) {
  Enter(work_);
}

void ActivityReporter::BeginTransfer() {
  const std::lock_guard lock(mutex_);
  Enter(Span::TRANSFER);
}

void ActivityReporter::EndTransfer() {
  const std::lock_guard lock(mutex_);
  Enter(work_);
}

std::optional<v1::Activity> ActivityReporter::TakeIfDue() {
  const std::lock_guard lock(mutex_);
  if (is_finished_ || SteadySeconds() < taken_at_ + kStretchSeconds) return std::nullopt;
  return Take();
}

v1::Activity ActivityReporter::Finish(v1::Activity::Outcome outcome) {
  const std::lock_guard lock(mutex_);
  is_finished_ = true;
  stretch_.set_outcome(outcome);
  return Take();
}

void ActivityReporter::Enter(Phase next) {
  Span& ended = *stretch_.add_phases();
  ended.set_kind(std::exchange(phase_, next));
  ended.set_start(std::exchange(phase_start_, SteadySeconds()));
  ended.set_end(phase_start_);
}

v1::Activity ActivityReporter::Take() {
  stretch_.MergeFrom(journal_.Take());
  Enter(phase_);
  taken_at_ = phase_start_;
  CountFrom(arrival_, stretch_);
  return std::exchange(stretch_, heading_);
}

}  // namespace accrete
