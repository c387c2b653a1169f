#ifndef ACCRETE_WORKER_TASK_HOST_H_
#define ACCRETE_WORKER_TASK_HOST_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/blob.h"
#include "base/files.h"
#include "subnetworks/training/journal.h"

namespace accrete {

// A large blob is a mapped file in memory, so that other processes can map it too.
struct SharedBlob {
  Blob blob;
  std::shared_ptr<Descriptor> file;  // Null for a small one.
};

// What a running task is told to do, from the mildest to the sternest.
enum class Order {
  kGoOn,
  kYield,  // Make a checkpoint and stop, once there is progress that was worth the set-up.
  kLeave,  // The same, as soon as possible.
  kDrop,   // Stop: nothing of it is wanted.
};

// The world outside, as one task sees it. An error ends the attempt. It is Cancelled, or
// ResourceExhausted if there is no memory for a blob.
class TaskHost {
 public:
  virtual ~TaskHost() = default;

  virtual absl::StatusOr<SharedBlob> GetBlob(const std::string& hash) = 0;
  // Gives the hash.
  virtual absl::StatusOr<std::string> PutBlob(const Blob& blob) = 0;
  // The task goes on whether or not this works.
  virtual void SaveCheckpoint(const Blob& checkpoint) = 0;
  // Cheap enough to ask after every few steps.
  virtual Order order() = 0;
  // Null unless the task's activity is wanted.
  virtual Journal* journal() { return nullptr; }
};

}  // namespace accrete

#endif  // ACCRETE_WORKER_TASK_HOST_H_
