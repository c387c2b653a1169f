#ifndef ACCRETE_WORKER_TASK_RUNNER_H_
#define ACCRETE_WORKER_TASK_RUNNER_H_

#include <memory>
#include <mutex>
#include <utility>

#include "absl/status/statusor.h"
#include "accrete/v1/services.pb.h"
#include "worker/parameter_client.h"
#include "worker/task_host.h"

namespace accrete {

// Does leased tasks, several at once if need be.
class TaskRunner {
 public:
  explicit TaskRunner(ServerDialer dialer = {}) : dialer_(std::move(dialer)) {}

  // A task that cannot be done has a result that says so. After an error another attempt may
  // succeed. Cancelled: the host cut this one short. ResourceExhausted: it ran out of memory.
  // Unavailable: a parameter server has failed it.
  absl::StatusOr<v1::TaskResult> Run(const v1::Lease& lease, TaskHost& host);

 private:
  struct JobData;

  absl::StatusOr<std::shared_ptr<JobData>> Load(const v1::Lease& lease, TaskHost& host);
  absl::StatusOr<v1::TaskResult> Train(const v1::Lease& lease, TaskHost& host);
  absl::StatusOr<v1::TaskResult> Mix(const v1::Lease& lease, TaskHost& host);
  absl::StatusOr<v1::TaskResult> Review(const v1::Lease& lease, TaskHost& host);

  const ServerDialer dialer_;
  std::mutex mutex_;  // Guards the data of the latest task, which the next one usually shares.
  std::shared_ptr<JobData> latest_;
};

}  // namespace accrete

#endif  // ACCRETE_WORKER_TASK_RUNNER_H_
