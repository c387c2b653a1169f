#ifndef ACCRETE_WORKER_WORKER_H_
#define ACCRETE_WORKER_WORKER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>

#include "absl/status/status.h"
#include "proto/rpc/channel.h"
#include "worker/leased_task.h"
#include "worker/slots/executor.h"

namespace accrete {

// Leases and runs up to `slots` tasks at a time.
class Worker {
 public:
  struct Options {
    int slots = 1;
    // It takes only as many tasks as are estimated to fit. 0 is no limit.
    uint64_t memory_bytes = 0;
    // Called once for each slot. Without it, tasks run on threads of this process; see
    // MakeThreadExecutors.
    std::function<std::unique_ptr<Executor>()> make_executor;
    // Reads the blobs of a coordinator in this process, which then need no copy.
    BlobReader shortcut;
    // Reaches parameter servers in this process, for tasks that run on its threads.
    ServerDialer dialer;
  };

  Worker(const Channel& channel, Options options);
  ~Worker();

  // Works until `stop`, and then hands its tasks back with checkpoints. It waits out a coordinator
  // that is away. It fails if the token is refused, or if a slot cannot start. Call it once.
  absl::Status Run(const std::stop_token& stop);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace accrete

#endif  // ACCRETE_WORKER_WORKER_H_
