#ifndef ACCRETE_WORKER_WORK_CLIENT_H_
#define ACCRETE_WORKER_WORK_CLIENT_H_

#include <stop_token>
#include <string>
#include <utility>

#include "accrete/v1/services.pb.h"
#include "proto/rpc/channel.h"
#include "worker/task_host.h"

namespace accrete {

// A blob on its way in, which outlasts a try that fails. OutOfRange: there is no memory for it.
class IncomingBlob {
 public:
  const v1::Bookmark& bookmark() const { return bookmark_; }
  absl::Status Take(const v1::Chunk& chunk);
  // Unavailable: it does not have that hash, and starts over.
  absl::StatusOr<SharedBlob> Finish(const std::string& hash);

 private:
  v1::Bookmark bookmark_;
  std::string bytes_;
  std::shared_ptr<Descriptor> file_;
};

// A worker's calls to its coordinator, one try each. services.proto lists their errors; all of them
// can also be Unavailable. `stop` breaks one off. Thread-safe.
class WorkClient {
 public:
  explicit WorkClient(Channel channel) : channel_(std::move(channel)) {}

  absl::StatusOr<v1::LeaseTaskResponse> LeaseTask(const v1::WorkerInfo& worker,
                                                  const std::stop_token& stop = {}) const;
  absl::StatusOr<v1::HeartbeatResponse> Heartbeat(const v1::HeartbeatRequest& request) const;
  absl::Status CompleteTask(const v1::CompleteTaskRequest& request) const;

  absl::StatusOr<SharedBlob> GetBlob(const std::string& lease, const std::string& hash,
                                     IncomingBlob& incoming, const std::stop_token& stop) const;
  absl::StatusOr<v1::GetSmallBlobsResponse> GetSmallBlobs(const v1::GetSmallBlobsRequest& request,
                                                          const std::stop_token& stop) const;
  absl::Status PutBlob(const v1::UploadRequest::Start& start, const Blob& blob,
                       const std::stop_token& stop) const;

 private:
  Channel channel_;
};

}  // namespace accrete

#endif  // ACCRETE_WORKER_WORK_CLIENT_H_
