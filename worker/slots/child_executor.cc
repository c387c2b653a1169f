#include <optional>
#include <utility>

#include "base/clock.h"
#include "base/log.h"
#include "base/status.h"
#include "worker/slots/child_process.h"
#include "worker/slots/executor.h"

namespace accrete {
namespace {

constexpr double kLookSeconds = 0.1;
// A dropped task that takes longer to notice is inside one long call, and is killed.
constexpr double kSecondsToDrop = 1;

class ChildExecutor : public Executor {
 public:
  explicit ChildExecutor(ChildCommand command) : command_(std::move(command)) {}

  absl::Status Prepare() override {
    // An idle child has nothing to say, unless it has gone.
    if (child_ != nullptr && child_->pipe().Await(0)) child_.reset();
    while (child_ == nullptr) {
      ASSIGN_OR_RETURN(child_, ChildProcess::Start(command_));
      has_worked_ = false;
      v1::SlotRequest first;
      if (Blob none; child_->pipe().Receive(first, none)) {
        Log("slot_started", {{"process", child_->id()}});
      } else if (const absl::Status end = Bury(); !absl::IsCancelled(end)) {
        return At("a slot could not start", end);
      }
    }
    return absl::OkStatus();
  }

  void Rest() override {
    if (has_worked_) child_.reset();
  }

  absl::StatusOr<v1::TaskResult> Run(const v1::Lease& lease, TaskHost& host, int threads) override {
    if (const absl::Status ready = Prepare(); !ready.ok())
      return absl::CancelledError(ready.message());
    has_worked_ = true;
    v1::SlotReply assignment;
    *assignment.mutable_lease() = lease;
    assignment.set_threads(threads);
    if (!child_->pipe().Send(assignment)) return Bury();
    while (true) {
      RETURN_IF_ERROR(AwaitRequest(host));
      v1::SlotRequest request;
      Blob blob;
      if (!child_->pipe().Receive(request, blob)) return Bury();
      if (host.journal() != nullptr) host.journal()->Add(request.activity());
      if (request.has_next_task()) {
        RETURN_IF_ERROR(FromMessage(request.next_task().status()));
        return request.next_task().result();
      }
      if (!Answer(request, blob, host)) return Bury();
    }
  }

 private:
  absl::Status Bury() { return std::exchange(child_, nullptr)->AwaitEnd(); }

  absl::Status AwaitRequest(TaskHost& host) {
    for (double waited = 0; waited < kSecondsToDrop;) {
      if (child_->pipe().Await(kLookSeconds)) return absl::OkStatus();
      child_->WatchMemory();
      if (host.order() == Order::kDrop) waited += kLookSeconds;
    }
    child_.reset();
    return absl::CancelledError("it was told to stop");
  }

  bool Answer(const v1::SlotRequest& request, const Blob& blob, TaskHost& host) {
    child_->WatchMemory();
    v1::SlotReply reply;
    absl::StatusOr<SharedBlob> fetched = SharedBlob();
    if (request.has_get_blob()) {
      fetched = host.GetBlob(request.get_blob());
      *reply.mutable_status() = ToMessage(fetched.status());
    } else if (request.has_put_blob()) {
      const absl::StatusOr<std::string> hash = host.PutBlob(blob);
      *reply.mutable_status() = ToMessage(hash.status());
      reply.set_hash(hash.value_or(""));
    } else if (request.has_save_checkpoint()) {
      host.SaveCheckpoint(blob);
    }
    reply.set_order(static_cast<int>(host.order()));
    return child_->pipe().Send(reply, fetched.value_or(SharedBlob()));
  }

  const ChildCommand command_;
  std::unique_ptr<ChildProcess> child_;
  bool has_worked_ = false;
};

}  // namespace

std::unique_ptr<Executor> MakeChildExecutor(ChildCommand command) {
  return std::make_unique<ChildExecutor>(std::move(command));
}

}  // namespace accrete
