#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <future>
#include <utility>

#include "worker/slots/executor.h"
#include "worker/task_runner.h"

namespace accrete {
namespace {

struct Pool {
  // The limit counts the calling thread, which here only waits.
  Pool(int slots, const ServerDialer& dialer)
      : runner(dialer),
        thread_limit(tbb::global_control::max_allowed_parallelism, slots + 1),
        arena(slots, /*reserved_for_masters=*/0) {
    arena.initialize();
  }

  TaskRunner runner;
  tbb::global_control thread_limit;
  tbb::task_arena arena;
};

class ThreadExecutor : public Executor {
 public:
  explicit ThreadExecutor(std::shared_ptr<Pool> pool) : pool_(std::move(pool)) {}

  absl::StatusOr<v1::TaskResult> Run(const v1::Lease& lease, TaskHost& host,
                                     int /*threads*/) override {
    // Idle slots may help with a task's parallel loops, but a task that waits for them must not
    // pick up a whole other task meanwhile.
    const auto task = std::make_shared<std::packaged_task<absl::StatusOr<v1::TaskResult>()>>([&] {
      return tbb::this_task_arena::isolate([&] { return pool_->runner.Run(lease, host); });
    });
    auto outcome = task->get_future();
    pool_->arena.enqueue([task] { (*task)(); });
    return outcome.get();
  }

 private:
  std::shared_ptr<Pool> pool_;
};

}  // namespace

std::vector<std::unique_ptr<Executor>> MakeThreadExecutors(int slots, const ServerDialer& dialer) {
  const auto pool = std::make_shared<Pool>(slots, dialer);
  std::vector<std::unique_ptr<Executor>> executors(slots);
  for (auto& executor : executors) executor = std::make_unique<ThreadExecutor>(pool);
  return executors;
}

}  // namespace accrete
