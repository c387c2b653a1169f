#include "subnetworks/training/journal.h"

#include <utility>

#include "base/clock.h"

namespace accrete {

void Journal::NoteCheck(int64_t steps, double held_out_loss, std::optional<double> training_loss) {
  const std::lock_guard lock(mutex_);
  v1::Activity::Check& check = *entries_.add_checks();
  check.set_steps(steps);
  check.set_time(SteadySeconds());
  check.set_held_out_loss(held_out_loss);
  if (training_loss) check.set_training_loss(*training_loss);
}

void Journal::NoteSetUp(double start) {
  const std::lock_guard lock(mutex_);
  v1::Activity::Span& span = *entries_.add_details();
  span.set_kind(v1::Activity::Span::SET_UP);
  span.set_start(start);
  span.set_end(SteadySeconds());
}

void Journal::Add(const v1::Activity& entries) {
  const std::lock_guard lock(mutex_);
  entries_.MergeFrom(entries);
}

v1::Activity Journal::Take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(entries_, v1::Activity());
}

}  // namespace accrete
