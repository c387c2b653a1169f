#ifndef ACCRETE_WORKER_WORK_CLIENT_H_
#define ACCRETE_WORKER_WORK_CLIENT_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "accrete/v1/services.grpc.pb.h"
#include "base/blob_store.h"
#include "proto/rpc/channel.h"

namespace accrete {

// A worker's calls to its coordinator. services.proto lists their errors; all of them can also be
// Unavailable. Thread-safe.
class WorkClient {
 public:
  // `cache` outlives the client.
  WorkClient(Channel channel, BlobStore& cache);

  absl::StatusOr<v1::LeaseTaskResponse> LeaseTask(const v1::WorkerInfo& worker);
  absl::StatusOr<v1::HeartbeatResponse> Heartbeat(const v1::HeartbeatRequest& request);
  // From the cache if it is there.
  absl::StatusOr<Blob> GetBlob(const std::string& lease, const std::string& hash);
  absl::StatusOr<std::string> PutBlob(const std::string& lease, const Blob& blob);
  // Without a result the task is handed back.
  absl::Status CompleteTask(const std::string& lease, const std::optional<v1::TaskResult>& result);

 private:
  Channel channel_;
  std::unique_ptr<v1::WorkService::Stub> stub_;
  BlobStore& cache_;
};

}  // namespace accrete

#endif  // ACCRETE_WORKER_WORK_CLIENT_H_
