#include "worker/leased_task.h"

#include <set>

#include "absl/cleanup/cleanup.h"
#include "base/log.h"
#include "base/status.h"
#include "proto/rpc/retry.h"
#include "proto/rpc/transfer.h"

namespace accrete {
namespace {

bool MayPass(const absl::Status& failure) {
  return absl::IsUnavailable(failure) || absl::IsResourceExhausted(failure) ||
         absl::IsInternal(failure);
}

absl::Status CutShort(const absl::Status& cause) { return absl::CancelledError(cause.message()); }

v1::Activity::Outcome Summarize(const absl::StatusOr<v1::TaskResult>& outcome) {
  if (absl::IsCancelled(outcome.status())) return v1::Activity::STOPPED;
  return outcome.ok() && !outcome->has_failure() ? v1::Activity::DONE : v1::Activity::FAILED;
}

}  // namespace

LeasedTask::LeasedTask(v1::Lease lease, const Slot& slot, const WorkClient& client,
                       BlobCache& cache, const BlobReader& shortcut)
    : lease_(std::move(lease)),
      client_(client),
      cache_(cache),
      shortcut_(shortcut),
      reporter_(lease_.has_given_at() ? std::make_unique<ActivityReporter>(lease_, slot)
                                      : nullptr) {}

auto LeasedTask::Transferring() {
  if (reporter_) reporter_->BeginTransfer();
  return absl::Cleanup([this] {
    if (reporter_) reporter_->EndTransfer();
  });
}

template <typename Attempt>
auto LeasedTask::Insist(Attempt attempt) {
  bool has_told = false;
  const auto is_worth_retrying = [&](const absl::Status& failure) {
    if (MayPass(failure) && !std::exchange(has_told, true)) Log("task_waits", failure.message());
    return MayPass(failure);
  };
  return Retry(attempt, is_worth_retrying, leaving_.get_token());
}

void LeasedTask::Give(Order order) {
  for (Order before = order_; before < order && !order_.compare_exchange_weak(before, order);) {
  }
  if (order >= Order::kLeave) leaving_.request_stop();
  if (order == Order::kDrop) dropped_.request_stop();
}

std::optional<v1::Activity> LeasedTask::TakeActivity() {
  return reporter_ ? reporter_->TakeIfDue() : std::nullopt;
}

void LeasedTask::FetchAhead() {
  std::set<std::string> missing;
  for (const v1::MixTask::Subnetwork& subnetwork : lease_.task().mix().subnetworks())
    missing.insert(subnetwork.logits().begin(), subnetwork.logits().end());
  const v1::ReviewTask& review = lease_.task().review();
  missing.insert(review.logits().begin(), review.logits().end());
  missing.insert(review.models().begin(), review.models().end());
  std::erase_if(missing, [&](const std::string& hash) { return shortcut_ || cache_.Has(hash); });
  if (missing.empty()) return;
  const auto transferring = Transferring();
  v1::GetSmallBlobsRequest request;
  request.set_lease(lease_.id());
  while (!missing.empty() && std::ssize(missing) != request.hashes_size()) {
    request.mutable_hashes()->Assign(missing.begin(), missing.end());
    auto response = client_.GetSmallBlobs(request, leaving_.get_token());
    if (!response.ok()) return;
    for (std::string& bytes : *response->mutable_blobs()) {
      const std::string hash = Hash(bytes);
      missing.erase(hash);
      cache_.Get(hash, [&] { return SharedBlob{Blob::Own(std::move(bytes))}; }).IgnoreError();
    }
  }
}

void LeasedTask::Conclude(const absl::StatusOr<v1::TaskResult>& outcome) {
  v1::CompleteTaskRequest request;
  request.set_lease(lease_.id());
  if (outcome.ok()) {
    *request.mutable_result() = *outcome;
  } else if (!absl::IsCancelled(outcome.status())) {
    request.set_crash(std::string(outcome.status().message()));
  }
  if (reporter_) *request.mutable_activity() = reporter_->Finish(Summarize(outcome));
  const absl::Status sent = Insist([&] { return client_.CompleteTask(request); });
  if (!sent.ok()) return Log("task_dropped", sent.message());
  if (!outcome.ok())
    return Log(request.has_crash() ? "task_crashed" : "task_handed_back",
               outcome.status().message());
  Log(outcome->has_failure() ? "task_failed" : "task_done", outcome->failure());
}

absl::StatusOr<SharedBlob> LeasedTask::GetBlob(const std::string& hash) {
  if (shortcut_) {
    const absl::StatusOr<Blob> blob = shortcut_(hash);
    if (!blob.ok()) return CutShort(blob.status());
    return SharedBlob{*blob};
  }
  IncomingBlob incoming;
  const auto fetch = [&] {
    const auto transferring = Transferring();
    return Insist(
        [&] { return client_.GetBlob(lease_.id(), hash, incoming, leaving_.get_token()); });
  };
  // A checkpoint is read once.
  absl::StatusOr<SharedBlob> blob = hash == lease_.checkpoint() ? fetch() : cache_.Get(hash, fetch);
  if (absl::IsOutOfRange(blob.status()))
    return absl::ResourceExhaustedError(blob.status().message());
  return blob.ok() ? blob : CutShort(blob.status());
}

absl::StatusOr<std::string> LeasedTask::PutBlob(const Blob& blob) {
  const auto transferring = Transferring();
  v1::UploadRequest::Start start = Announce(blob);
  start.set_lease(lease_.id());
  const absl::Status put =
      Insist([&] { return client_.PutBlob(start, blob, dropped_.get_token()); });
  if (!put.ok()) return CutShort(put);
  return start.hash();
}

void LeasedTask::SaveCheckpoint(const Blob& checkpoint) {
  const auto transferring = Transferring();
  v1::UploadRequest::Start start = Announce(checkpoint);
  start.set_lease(lease_.id());
  start.set_is_checkpoint(true);
  const auto put = [&] { return client_.PutBlob(start, checkpoint, dropped_.get_token()); };
  // A task that goes on has another chance later.
  const absl::Status saved = order_ == Order::kGoOn ? put() : Insist(put);
  if (!saved.ok()) Log("checkpoint_lost", saved.message());
}

void LeasedTask::Log(absl::string_view event, absl::string_view detail) const {
  accrete::Log(
      event,
      {{"job", lease_.job()}, {"task", lease_.task().id()}, {"detail", std::string(detail)}});
}

}  // namespace accrete
