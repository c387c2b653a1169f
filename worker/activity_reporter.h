#ifndef ACCRETE_WORKER_ACTIVITY_REPORTER_H_
#define ACCRETE_WORKER_ACTIVITY_REPORTER_H_

#include <mutex>
#include <optional>

#include "accrete/v1/services.pb.h"
#include "base/clock.h"
#include "subnetworks/training/journal.h"

namespace accrete {

// Where a task runs.
struct Slot {
  const v1::WorkerInfo& worker;
  int number = 0;
  double idle_since = SteadySeconds();
};

// Tells what one attempt at a task does, stretch by stretch. It is made as the lease arrives.
// Thread-safe.
class ActivityReporter {
 public:
  ActivityReporter(const v1::Lease& lease, const Slot& slot);

  Journal& journal() { return journal_; }
  // Outside these, the slot is at its task's own work.
  void BeginTransfer();
  void EndTransfer();

  // The next stretch, if it is long enough to be worth a message.
  std::optional<v1::Activity> TakeIfDue();
  // The last one.
  v1::Activity Finish(v1::Activity::Outcome outcome);

 private:
  using Phase = v1::Activity::Span::Kind;

  // These two need the mutex.
  void Enter(Phase next);
  v1::Activity Take();

  const double arrival_ = SteadySeconds();
  const v1::Activity heading_;
  const Phase work_;
  Journal journal_;

  std::mutex mutex_;  // Guards everything below.
  Phase phase_ = v1::Activity::Span::WAITING;
  double phase_start_;
  v1::Activity stretch_ = heading_;
  double taken_at_ = arrival_;
  bool is_finished_ = false;
};

}  // namespace accrete

#endif  // ACCRETE_WORKER_ACTIVITY_REPORTER_H_
