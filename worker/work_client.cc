#include "worker/work_client.h"

#include <utility>

#include "base/status.h"
#include "proto/rpc/chunks.h"

namespace accrete {
namespace {

constexpr double kCallSeconds = 8;

}  // namespace

WorkClient::WorkClient(Channel channel, BlobStore& cache)
    : channel_(std::move(channel)),
      stub_(v1::WorkService::NewStub(channel_.transport)),
      cache_(cache) {}

absl::StatusOr<v1::LeaseTaskResponse> WorkClient::LeaseTask(const v1::WorkerInfo& worker) {
  v1::LeaseTaskResponse response;
  RETURN_IF_ERROR(
      channel_.Outcome(stub_->LeaseTask(channel_.NewCall(kCallSeconds).get(), worker, &response)));
  return response;
}

absl::StatusOr<v1::HeartbeatResponse> WorkClient::Heartbeat(const v1::HeartbeatRequest& request) {
  v1::HeartbeatResponse response;
  RETURN_IF_ERROR(
      channel_.Outcome(stub_->Heartbeat(channel_.NewCall(kCallSeconds).get(), request, &response)));
  return response;
}

absl::StatusOr<Blob> WorkClient::GetBlob(const std::string& lease, const std::string& hash) {
  if (const std::optional<Blob> cached = cache_.Get(hash)) return *cached;
  v1::GetBlobRequest request;
  request.set_lease(lease);
  request.set_hash(hash);
  const auto call = channel_.NewCall();
  const auto reader = stub_->GetBlob(call.get(), request);
  const Blob blob = ReadChunks(*reader).blob;
  RETURN_IF_ERROR(channel_.Outcome(reader->Finish()));
  if (Hash(blob.bytes()) != hash) return absl::UnavailableError("a blob arrived damaged");
  cache_.Put(hash, blob);
  return blob;
}

absl::StatusOr<std::string> WorkClient::PutBlob(const std::string& lease, const Blob& blob) {
  v1::BlobName name;
  const auto call = channel_.NewCall();
  const auto writer = stub_->PutBlob(call.get(), &name);
  WriteChunks(blob, *writer, lease);
  writer->WritesDone();
  RETURN_IF_ERROR(channel_.Outcome(writer->Finish()));
  return name.hash();
}

absl::Status WorkClient::CompleteTask(const std::string& lease,
                                      const std::optional<v1::TaskResult>& result) {
  v1::CompleteTaskRequest request;
  request.set_lease(lease);
  if (result) *request.mutable_result() = *result;
  v1::CompleteTaskResponse response;
  return channel_.Outcome(
      stub_->CompleteTask(channel_.NewCall(kCallSeconds).get(), request, &response));
}

}  // namespace accrete
