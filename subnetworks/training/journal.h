#ifndef ACCRETE_SUBNETWORKS_TRAINING_JOURNAL_H_
#define ACCRETE_SUBNETWORKS_TRAINING_JOURNAL_H_

#include <cstdint>
#include <mutex>
#include <optional>

#include "accrete/v1/activity.pb.h"

namespace accrete {

// Collects a task's checks and details for those who watch it. Training only ever writes to it, so
// it cannot change a result. Times are on the steady clock. Thread-safe.
class Journal {
 public:
  // These two end now.
  void NoteCheck(int64_t steps, double held_out_loss, std::optional<double> training_loss = {});
  void NoteSetUp(double start);
  void Add(const v1::Activity& entries);

  // All that has come since the last call.
  v1::Activity Take();

 private:
  std::mutex mutex_;  // Guards the entries.
  v1::Activity entries_;
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_JOURNAL_H_
