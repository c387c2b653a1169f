#ifndef ACCRETE_WORKER_SLOTS_CHILD_PROCESS_H_
#define ACCRETE_WORKER_SLOTS_CHILD_PROCESS_H_

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>

#include "worker/slots/executor.h"
#include "worker/slots/pipe.h"

namespace accrete {

// A process with a pipe as its standard input. It is killed if it outlives the object.
class ChildProcess {
 public:
  static absl::StatusOr<std::unique_ptr<ChildProcess>> Start(ChildCommand command);
  ~ChildProcess();

  pid_t id() const { return id_; }
  const Pipe& pipe() const { return pipe_; }

  // Call it every so often while the child works, for AwaitEnd to know a kill for lack of memory.
  void WatchMemory();
  // Once its pipe has closed. Cancelled: it was ended from outside. Internal: it brought that
  // about.
  absl::Status AwaitEnd();

 private:
  ChildProcess(pid_t id, Descriptor socket) : id_(id), pipe_(std::move(socket)) {}

  pid_t id_;
  Pipe pipe_;
  double watched_at_ = 0;
  // How many processes this machine had killed for memory, at the last look and at the one before.
  std::optional<int64_t> latest_memory_kills_;
  int64_t memory_kills_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_WORKER_SLOTS_CHILD_PROCESS_H_
