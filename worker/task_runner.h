#ifndef ACCRETE_WORKER_TASK_RUNNER_H_
#define ACCRETE_WORKER_TASK_RUNNER_H_

#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "accrete/v1/services.pb.h"
#include "worker/work_client.h"

namespace accrete {

// Does leased tasks, several at once if need be.
class TaskRunner {
 public:
  // `client` outlives the runner.
  explicit TaskRunner(WorkClient& client) : client_(client) {}

  // A task that cannot be done has a result that says so. An error means that this attempt was cut
  // short, by `stop` or by a lost connection, and that another may succeed.
  absl::StatusOr<v1::TaskResult> Run(const v1::Lease& lease, const std::stop_token& stop);

 private:
  struct JobData;

  absl::StatusOr<std::shared_ptr<JobData>> Load(const v1::Lease& lease);
  absl::StatusOr<v1::TaskResult> Train(const v1::Lease& lease, const std::stop_token& stop);
  absl::StatusOr<v1::TaskResult> Mix(const v1::Lease& lease);

  WorkClient& client_;
  std::mutex mutex_;  // Guards the data of the latest task, which the next one usually shares.
  std::shared_ptr<JobData> latest_;
};

}  // namespace accrete

#endif  // ACCRETE_WORKER_TASK_RUNNER_H_
