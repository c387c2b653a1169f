#include "worker/worker.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/host.h"
#include "base/log.h"
#include "base/secret.h"
#include "base/status.h"

namespace accrete {
namespace {

// The leases of a large cluster ask for fewer.
constexpr double kHeartbeatSeconds = 0.1;
constexpr double kRetrySeconds = 0.25;
// Cluster managers give a process 30 seconds to end by default.
constexpr double kSecondsToLeave = 15;
constexpr double kSecondsBeforeRest = 60;
constexpr size_t kCacheBytes = size_t{512} << 20;

std::vector<std::unique_ptr<Executor>> MakeExecutors(const Worker::Options& options) {
  if (!options.make_executor) return MakeThreadExecutors(options.slots, options.dialer);
  std::vector<std::unique_ptr<Executor>> executors(options.slots);
  for (auto& executor : executors) executor = options.make_executor();
  return executors;
}

}  // namespace

class Worker::Loop {
 public:
  Loop(const Channel& channel, Options options)
      : client_(channel),
        executors_(MakeExecutors(options)),
        shortcut_(std::move(options.shortcut)) {
    info_.set_id(RandomHex(4));
    info_.set_slots(options.slots);
    info_.set_host(HostName());
    info_.set_memory_bytes(options.memory_bytes);
  }

  absl::Status Run(const std::stop_token& stop) {
    const std::stop_callback relay(stop, [this] { ending_.request_stop(); });
    {
      const std::jthread heart([this](const std::stop_token& done) {
        while (Sleep(kHeartbeatSeconds, done) && AwaitRenewal(done)) SendHeartbeat();
      });
      std::vector<std::jthread> slots;
      for (int number = 0; std::unique_ptr<Executor> & executor : executors_)
        slots.emplace_back(&Loop::RunSlot, this, Slot{info_, number++}, std::move(executor));
      AwaitEnd();
    }
    if (connected_ != false) SendHeartbeat(/*leaving=*/true);
    return failure_;
  }

 private:
  void AwaitEnd() {
    std::unique_lock lock(mutex_);
    ended_.wait(lock, ending_.get_token(), [] { return false; });
    for (auto& [lease, task] : running_) task->Give(failure_.ok() ? Order::kLeave : Order::kDrop);
    ended_.wait_for(lock, Seconds(kSecondsToLeave), [&] { return running_.empty(); });
    for (auto& [lease, task] : running_) task->Give(Order::kDrop);
  }

  void RunSlot(Slot slot, std::unique_ptr<Executor> executor) {
    while (!ending_.stop_requested()) {
      if (SteadySeconds() > slot.idle_since + kSecondsBeforeRest) executor->Rest();
      if (const absl::Status ready = executor->Prepare(); !ready.ok()) return Fail(ready);
      if (std::optional<v1::Lease> lease = AskForLease()) Do(*std::move(lease), slot, *executor);
    }
  }

  // One slot asks at a time, so that workers take tasks in turn however many slots they have.
  std::optional<v1::Lease> AskForLease() {
    const std::unique_lock asking(asking_, std::chrono::seconds(1));
    if (!asking || ending_.stop_requested()) return std::nullopt;
    absl::StatusOr<v1::LeaseTaskResponse> response = client_.LeaseTask(info_, ending_.get_token());
    if (ending_.stop_requested()) return std::nullopt;  // The last heartbeat hands any lease back.
    if (IsRefusal(response.status())) {
      Fail(response.status());
    } else if (std::exchange(connected_, response.ok()) != response.ok()) {
      Log(response.ok() ? "worker_connected" : "worker_waits",
          {{"worker", info_.id()}, {"detail", std::string(response.status().message())}});
    }
    if (!response.ok()) Sleep(kRetrySeconds, ending_.get_token());
    if (!response.ok() || !response->has_lease()) return std::nullopt;
    return std::move(*response->mutable_lease());
  }

  void Do(v1::Lease lease, Slot& slot, Executor& executor) {
    LeasedTask task(std::move(lease), slot, client_, cache_, shortcut_);
    Log("task_started", {{"job", task.lease().job()},
                         {"task", task.lease().task().id()},
                         {"checkpoint", task.lease().checkpoint()}});
    std::unique_lock lock(mutex_);
    // Mixing and a review have parallel loops, and the job's other slots are waiting for them.
    const int idle_slots = info_.slots() - static_cast<int>(running_.size());
    running_[task.lease().id()] = &task;
    if (ending_.stop_requested()) task.Give(Order::kLeave);
    lock.unlock();
    started_.notify_one();

    task.FetchAhead();
    const absl::StatusOr<v1::TaskResult> outcome =
        task.order() == Order::kLeave
            ? absl::CancelledError("the worker is stopping")
            : executor.Run(task.lease(), task, task.lease().task().has_train() ? 1 : idle_slots);
    slot.idle_since = SteadySeconds();
    task.Conclude(outcome);

    lock.lock();
    running_.erase(task.lease().id());
    ended_.notify_all();
    lock.unlock();
    if (!outcome.ok() && task.order() == Order::kGoOn) Sleep(kRetrySeconds, ending_.get_token());
  }

  // False if `done` has cut it short.
  bool AwaitRenewal(const std::stop_token& done) {
    const auto first_due = [&] {
      double due = SteadySeconds() + kSecondsBeforeRest;
      for (const auto& [lease, task] : running_) due = std::min(due, task->renewal_due());
      return due;
    };
    std::unique_lock lock(mutex_);
    for (double due = first_due(); due > SteadySeconds() && !done.stop_requested();
         due = first_due()) {
      started_.wait_for(lock, done, Seconds(due - SteadySeconds()),
                        [&] { return first_due() < due; });
    }
    return !done.stop_requested();
  }

  void SendHeartbeat(bool leaving = false) {
    v1::HeartbeatRequest request;
    *request.mutable_worker() = info_;
    request.set_leaving(leaving);
    std::unique_lock lock(mutex_);
    const double now = SteadySeconds();
    const bool is_behind = !unsent_.empty();
    for (const auto& [lease, task] : running_) {
      request.add_leases(lease);
      if (auto activity = is_behind ? std::nullopt : task->TakeActivity())
        unsent_.push_back(*std::move(activity));
    }
    request.mutable_activities()->Assign(unsent_.begin(), unsent_.end());
    lock.unlock();
    const absl::StatusOr<v1::HeartbeatResponse> response = client_.Heartbeat(request);
    if (IsRefusal(response.status())) Fail(response.status());
    if (!response.ok()) return;
    lock.lock();
    unsent_.clear();
    for (const auto& [lease, task] : running_) {
      task->NoteRenewal(now);
      if (std::ranges::count(response->recalled(), lease) > 0) task->Give(Order::kYield);
      if (std::ranges::count(response->revoked(), lease) > 0) task->Give(Order::kDrop);
    }
  }

  void Fail(const absl::Status& failure) {
    {
      const std::lock_guard lock(mutex_);
      failure_.Update(failure);
    }
    ending_.request_stop();
  }

  v1::WorkerInfo info_;
  const WorkClient client_;
  BlobCache cache_{kCacheBytes};
  std::vector<std::unique_ptr<Executor>> executors_;
  const BlobReader shortcut_;
  std::stop_source ending_;

  std::timed_mutex asking_;  // Guards whether the last such call got through.
  std::optional<bool> connected_;

  std::mutex mutex_;                     // Guards everything below.
  std::condition_variable_any started_;  // Notified of a task's start, and the next of its end.
  std::condition_variable_any ended_;
  std::map<std::string, LeasedTask*> running_;  // By lease.
  std::vector<v1::Activity> unsent_;            // Until a heartbeat gets through.
  absl::Status failure_;
};

Worker::Worker(const Channel& channel, Options options)
    : loop_(std::make_unique<Loop>(channel, std::move(options))) {}

Worker::~Worker() = default;

absl::Status Worker::Run(const std::stop_token& stop) { return loop_->Run(stop); }

}  // namespace accrete
