#include "worker/work_client.h"

#include <sys/mman.h>

#include "accrete/v1/services.grpc.pb.h"
#include "base/status.h"
#include "proto/rpc/transfer.h"

namespace accrete {
namespace {

using Stub = v1::WorkService::Stub;

constexpr double kCallSeconds = 8;
// Smaller blobs are too many for each to have a descriptor.
constexpr uint64_t kLeastFileBytes = 8'000'000;

absl::Status NoRoom() {
  return absl::OutOfRangeError("the worker has no memory for the task's data; give it more");
}

}  // namespace

absl::Status IncomingBlob::Take(const v1::Chunk& chunk) {
  if (chunk.offset() == 0) {
    bytes_.clear();
    file_ = chunk.size() < kLeastFileBytes
                ? nullptr
                : std::make_shared<Descriptor>(memfd_create("accrete-blob", MFD_CLOEXEC));
  }
  bookmark_ = BookmarkAfter(chunk);
  if (file_ == nullptr) bytes_ += chunk.data();
  if (file_ == nullptr || file_->Write(chunk.data())) return absl::OkStatus();
  return NoRoom();
}

absl::StatusOr<SharedBlob> IncomingBlob::Finish(const std::string& hash) {
  bookmark_.Clear();
  const absl::StatusOr<Blob> blob =
      file_ == nullptr ? Blob::Own(std::move(bytes_)) : MapFile(*file_, "a blob");
  if (!blob.ok()) return NoRoom();
  if (Hash(blob->bytes()) != hash) return absl::UnavailableError("a blob arrived damaged");
  return SharedBlob{*blob, file_};
}

absl::StatusOr<v1::LeaseTaskResponse> WorkClient::LeaseTask(const v1::WorkerInfo& worker,
                                                            const std::stop_token& stop) const {
  return channel_.Call(&Stub::LeaseTask, worker, kCallSeconds, stop);
}

absl::StatusOr<v1::HeartbeatResponse> WorkClient::Heartbeat(
    const v1::HeartbeatRequest& request) const {
  return channel_.Call(&Stub::Heartbeat, request, kCallSeconds);
}

absl::Status WorkClient::CompleteTask(const v1::CompleteTaskRequest& request) const {
  return channel_.Call(&Stub::CompleteTask, request, kCallSeconds).status();
}

absl::StatusOr<SharedBlob> WorkClient::GetBlob(const std::string& lease, const std::string& hash,
                                               IncomingBlob& incoming,
                                               const std::stop_token& stop) const {
  v1::GetBlobRequest request;
  request.set_lease(lease);
  request.set_hash(hash);
  *request.mutable_bookmark() = incoming.bookmark();
  Stub stub(channel_.transport());
  const auto call = channel_.NewCall();
  const std::stop_callback cancel(stop, [&] { call->TryCancel(); });
  RETURN_IF_ERROR(
      channel_.Outcome(ReadStream(*stub.GetBlob(call.get(), request), *call,
                                  [&](const v1::Chunk& chunk) { return incoming.Take(chunk); })));
  return incoming.Finish(hash);
}

absl::StatusOr<v1::GetSmallBlobsResponse> WorkClient::GetSmallBlobs(
    const v1::GetSmallBlobsRequest& request, const std::stop_token& stop) const {
  return channel_.Call(&Stub::GetSmallBlobs, request, kCallSeconds, stop);
}

absl::Status WorkClient::PutBlob(const v1::UploadRequest::Start& start, const Blob& blob,
                                 const std::stop_token& stop) const {
  Stub stub(channel_.transport());
  const auto call = channel_.NewCall();
  const std::stop_callback cancel(stop, [&] { call->TryCancel(); });
  return channel_.Outcome(SendBlob(*stub.PutBlob(call.get()), start, blob));
}

}  // namespace accrete
