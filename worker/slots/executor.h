#ifndef ACCRETE_WORKER_SLOTS_EXECUTOR_H_
#define ACCRETE_WORKER_SLOTS_EXECUTOR_H_

#include <memory>
#include <string>
#include <vector>

#include "accrete/v1/services.pb.h"
#include "worker/parameter_client.h"
#include "worker/task_host.h"

namespace accrete {

// Where one slot's tasks run. All calls come from that slot's thread, which also destroys it.
class Executor {
 public:
  virtual ~Executor() = default;

  // Comes before each lease is asked for. An error means that no task could run here.
  virtual absl::Status Prepare() { return absl::OkStatus(); }
  // Frees what was kept for the next task, as none has come for a while.
  virtual void Rest() {}

  // The task may use up to `threads`. Cancelled: the attempt was cut short through no fault of its
  // own. Any other error is a crash.
  virtual absl::StatusOr<v1::TaskResult> Run(const v1::Lease& lease, TaskHost& host,
                                             int threads) = 0;
};

// One for each slot. They run tasks in this process, on one pool of threads and one copy of the
// features. This sets the size of oneTBB's pool, so no other thread may be starting oneTBB
// meanwhile.
std::vector<std::unique_ptr<Executor>> MakeThreadExecutors(int slots, const ServerDialer& dialer);

// Runs tasks in a child process, so that a crash costs one attempt and can be told from a kill.
// `program` and `arguments`, which begin with its name, make a process that calls RunSlotProcess.
struct ChildCommand {
  std::string program;
  std::vector<std::string> arguments;
};
std::unique_ptr<Executor> MakeChildExecutor(ChildCommand command);

// Serves the worker at the other end of standard input, until that goes away.
absl::Status RunSlotProcess();

}  // namespace accrete

#endif  // ACCRETE_WORKER_SLOTS_EXECUTOR_H_
