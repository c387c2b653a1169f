#include "worker/worker.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/log.h"
#include "base/secret.h"
#include "base/status.h"
#include "base/text.h"
#include "worker/task_runner.h"
#include "worker/work_client.h"

namespace accrete {
namespace {

// A heartbeat also brings the news that a task is no longer wanted, so it is frequent.
constexpr std::chrono::milliseconds kHeartbeatPeriod(100);
constexpr std::chrono::milliseconds kRetryPeriod(500);

}  // namespace

class Worker::Loop {
 public:
  Loop(const Channel& channel, BlobStore& cache, int slots)
      : client_(channel, cache),
        // The limit counts the calling thread, which here only leases.
        thread_limit_(tbb::global_control::max_allowed_parallelism, slots + 1),
        arena_(slots, /*reserved_for_masters=*/0) {
    arena_.initialize();
    info_.set_id(RandomHex(4));
    info_.set_slots(slots);
  }

  absl::Status Run(const std::stop_token& stop) {
    const std::jthread heart([this](const std::stop_token& done) { SendHeartbeats(done); });
    absl::Status status = LeaseTasks(stop);
    std::unique_lock lock(mutex_);
    for (auto& [lease, task] : running_) task.request_stop();
    changed_.wait(lock, [&] { return running_.empty(); });
    return status;
  }

 private:
  absl::Status LeaseTasks(const std::stop_token& stop) {
    std::optional<bool> connected;
    while (AwaitFreeSlot(stop)) {
      const absl::StatusOr<v1::LeaseTaskResponse> response = client_.LeaseTask(info_);
      if (absl::IsUnauthenticated(response.status())) return response.status();
      if (connected != response.ok()) {
        Log(response.ok() ? absl::StrCat("worker ", info_.id(), " is connected, with ",
                                         Count(info_.slots(), "slot"))
                          : absl::StrCat("will keep trying: ", response.status().message()));
      }
      connected = response.ok();
      if (!response.ok()) Sleep(kRetryPeriod, stop);
      if (response.ok() && response->has_lease()) Start(response->lease());
    }
    return absl::OkStatus();
  }

  void Start(const v1::Lease& lease) {
    const std::lock_guard lock(mutex_);
    arena_.enqueue([this, lease, stop = running_[lease.id()].get_token()] {
      // Idle slots may help with a task's parallel loops, but a task that waits for them must not
      // pick up a whole other task meanwhile.
      tbb::this_task_arena::isolate([&] { Do(lease, stop); });
      const std::lock_guard done(mutex_);
      running_.erase(lease.id());
      changed_.notify_all();
    });
  }

  void Do(const v1::Lease& lease, const std::stop_token& stop) {
    const absl::StatusOr<v1::TaskResult> result = runner_.Run(lease, stop);
    // If this call is lost, the lease expires and the task is done again.
    const absl::Status sent =
        client_.CompleteTask(lease.id(), result.ok() ? std::optional(*result) : std::nullopt);
    const std::string task = absl::StrCat("task ", lease.task().id());
    if (!result.ok() || !sent.ok()) {
      Log(absl::StrCat(task, " dropped: ", (result.ok() ? sent : result.status()).message()));
    } else {
      Log(absl::StrCat(task, result->has_failure() ? " failed: " : " done", result->failure()));
    }
  }

  void SendHeartbeats(const std::stop_token& done) {
    for (; !done.stop_requested(); Sleep(kHeartbeatPeriod, done)) {
      v1::HeartbeatRequest request;
      *request.mutable_worker() = info_;
      std::unique_lock lock(mutex_);
      for (const auto& [lease, task] : running_) request.add_leases(lease);
      if (running_.empty()) continue;
      lock.unlock();
      const v1::HeartbeatResponse response =
          client_.Heartbeat(request).value_or(v1::HeartbeatResponse());
      lock.lock();
      for (const std::string& lease : response.revoked()) {
        if (running_.contains(lease)) running_[lease].request_stop();
      }
    }
  }

  bool AwaitFreeSlot(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop, [&] { return std::ssize(running_) < info_.slots(); });
    return !stop.stop_requested();
  }

  void Sleep(std::chrono::milliseconds period, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, period, [] { return false; });
  }

  v1::WorkerInfo info_;
  WorkClient client_;
  TaskRunner runner_{client_};
  tbb::global_control thread_limit_;
  tbb::task_arena arena_;

  std::mutex mutex_;  // Guards the running tasks.
  std::condition_variable_any changed_;
  std::map<std::string, std::stop_source> running_;  // By lease.
};

int AvailableCores() { return tbb::info::default_concurrency(); }

Worker::Worker(const Channel& channel, BlobStore& cache, int slots)
    : loop_(std::make_unique<Loop>(channel, cache, slots)) {}

Worker::~Worker() = default;

absl::Status Worker::Run(const std::stop_token& stop) { return loop_->Run(stop); }

}  // namespace accrete
