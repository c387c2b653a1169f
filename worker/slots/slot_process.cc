// The child's end of a ChildExecutor.

#include <sys/prctl.h>
#include <sys/stat.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>

#include "base/clock.h"
#include "base/status.h"
#include "worker/slots/executor.h"
#include "worker/slots/pipe.h"
#include "worker/task_runner.h"

namespace accrete {
namespace {

class ParentHost : public TaskHost {
 public:
  // Without its worker the process has no purpose, and nothing to save.
  v1::SlotReply Ask(v1::SlotRequest request, Blob& blob) {
    if (journal() != nullptr) *request.mutable_activity() = journal_.Take();
    v1::SlotReply reply;
    if (!pipe_.Send(request, {blob}) || !pipe_.Receive(reply, blob)) std::_Exit(EXIT_SUCCESS);
    order_ = static_cast<Order>(reply.order());
    asked_at_ = SteadySeconds();
    if (reply.has_lease()) keeps_journal_ = reply.lease().has_given_at();
    return reply;
  }

  absl::StatusOr<SharedBlob> GetBlob(const std::string& hash) override {
    v1::SlotRequest request;
    request.set_get_blob(hash);
    SharedBlob fetched;
    RETURN_IF_ERROR(FromMessage(Ask(request, fetched.blob).status()));
    return fetched;
  }

  absl::StatusOr<std::string> PutBlob(const Blob& blob) override {
    v1::SlotRequest request;
    request.set_put_blob(true);
    Blob sent = blob;
    const v1::SlotReply reply = Ask(request, sent);
    RETURN_IF_ERROR(FromMessage(reply.status()));
    return reply.hash();
  }

  void SaveCheckpoint(const Blob& checkpoint) override {
    v1::SlotRequest request;
    request.set_save_checkpoint(true);
    Blob sent = checkpoint;
    Ask(request, sent);
  }

  Order order() override {
    constexpr double kFreshSeconds = 0.05;
    if (SteadySeconds() > asked_at_ + kFreshSeconds) {
      v1::SlotRequest request;
      request.set_ask_order(true);
      Blob none;
      Ask(request, none);
    }
    return order_;
  }

  Journal* journal() override { return keeps_journal_ ? &journal_ : nullptr; }

 private:
  const Pipe pipe_{Descriptor(STDIN_FILENO)};
  Order order_ = Order::kGoOn;
  double asked_at_ = 0;
  Journal journal_;  // Each request takes what is new in it along.
  bool keeps_journal_ = false;
};

void DeferToWorker() {
  // A signal to the whole group is for the worker to act on, which wants checkpoints first.
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) std::signal(number, SIG_IGN);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "accrete-slot");
  // When memory runs out, the kernel should take a task and leave the worker to report it.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
}

}  // namespace

absl::Status RunSlotProcess() {
  if (struct stat input{}; fstat(STDIN_FILENO, &input) != 0 || !S_ISSOCK(input.st_mode))
    return BadInput("only a worker starts a slot; see `accrete worker --help`");
  DeferToWorker();
  ParentHost host;
  TaskRunner runner;
  v1::SlotRequest request;
  for (v1::SlotRequest::NextTask& last = *request.mutable_next_task();;) {
    Blob none;
    const v1::SlotReply assignment = host.Ask(request, none);
    const absl::StatusOr<v1::TaskResult> outcome =
        tbb::task_arena(assignment.threads()).execute([&] {
          return runner.Run(assignment.lease(), host);
        });
    *last.mutable_status() = ToMessage(outcome.status());
    *last.mutable_result() = outcome.value_or(v1::TaskResult());
  }
}

}  // namespace accrete
