#include "server/coordinator/dispatcher.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "base/log.h"
#include "base/status.h"

namespace accrete {
namespace {

constexpr int kMostBlobsPerLease = 16;

absl::Status CheckAreInputs(const v1::TaskRecord& record, const std::vector<std::string>& hashes) {
  std::set<absl::string_view> inputs = {record.task().dataset(), record.checkpoint(),
                                        record.lease().checkpoint()};
  for (const v1::MixTask::Subnetwork& subnetwork : record.task().mix().subnetworks()) {
    inputs.insert(subnetwork.logits().begin(), subnetwork.logits().end());
    inputs.insert(subnetwork.models().begin(), subnetwork.models().end());
  }
  const v1::Elders& elders = record.task().train().elders();
  inputs.insert(elders.models().begin(), elders.models().end());
  const v1::ReviewTask& review = record.task().review();
  inputs.insert(review.logits().begin(), review.logits().end());
  inputs.insert(review.models().begin(), review.models().end());
  inputs.erase("");
  if (std::ranges::all_of(hashes, [&](const std::string& hash) { return inputs.contains(hash); }))
    return absl::OkStatus();
  return absl::PermissionDeniedError("that blob is not one of this task's");
}

bool HasPut(const v1::TaskRecord& record, const std::string& hash) {
  return std::ranges::count(record.lease().written(), hash) > 0;
}

}  // namespace

absl::StatusOr<v1::LeaseTaskResponse> Dispatcher::LeaseTask(const v1::TokenInfo& caller,
                                                            const v1::WorkerInfo& worker,
                                                            double wait,
                                                            std::function<bool()> is_there) {
  return dealer_.Await({caller, worker, wait, std::move(is_there)});
}

void Dispatcher::Close() {
  const Ledger::Lock lock = ledger_.TakeLock();
  dealer_.Close();
}

// It may never have heard of its last lease.
void Dispatcher::Dismiss(const v1::TokenInfo& caller, const std::string& worker) {
  ledger_.fleet().Forget(worker, "it was stopped");
  for (const Held& held : leases_.All()) {
    const v1::TaskRecord::Lease& lease = held.task().lease();
    if (lease.worker() != worker || lease.token() != caller.id()) continue;
    // Failing that, the leases expire.
    if (!leases_.Requeue(held, Metrics::Retry::kHandedBack).ok()) return;
  }
}

v1::HeartbeatResponse Dispatcher::Heartbeat(const v1::TokenInfo& caller,
                                            const v1::HeartbeatRequest& request) {
  const Ledger::Lock lock = ledger_.TakeLock();
  if (request.leaving()) {
    Dismiss(caller, request.worker().id());
  } else {
    ledger_.fleet().Note(request.worker(), options_.clock());
  }
  v1::HeartbeatResponse response;
  std::set<std::string> jobs;
  for (const std::string& id : request.leases()) {
    const absl::StatusOr<Held> held = leases_.Find(caller, id);
    if (!held.ok()) {
      response.add_revoked(id);
      continue;
    }
    Leases::Term& term = leases_.TermOf(*held);
    term.expires = options_.clock() + leases_.Length(*held->job);
    if (term.recalled) response.add_recalled(id);
    if (!request.activities().empty()) jobs.insert(held->job->id());
  }
  for (const v1::Activity& activity : request.activities()) {
    jobs.contains(activity.job()) ? activity_.Add(caller.id(), activity)
                                  : activity_.AddLate(caller.id(), activity);
  }
  return response;
}

absl::StatusOr<Source> Dispatcher::OpenBlob(const v1::TokenInfo& caller,
                                            const v1::GetBlobRequest& request) {
  Ledger::Lock lock = ledger_.TakeLock();
  ASSIGN_OR_RETURN(const Held held, leases_.Find(caller, request.lease()));
  RETURN_IF_ERROR(CheckAreInputs(held.task(), {request.hash()}));
  const absl::StatusOr<Source> source = store_.blobs().Read(request.hash());
  lock.unlock();
  if (!source.ok()) return RecordDamage(caller, request, source.status());
  return Source{source->size, [=, this](const Sink& sink) {
                  return RecordDamage(caller, request, source->write(sink));
                }};
}

absl::StatusOr<v1::GetSmallBlobsResponse> Dispatcher::GetSmallBlobs(
    const v1::TokenInfo& caller, const v1::GetSmallBlobsRequest& request) {
  constexpr size_t kLargestBlob = 128 << 10;
  constexpr size_t kMostBytes = 2 << 20;
  {
    const Ledger::Lock lock = ledger_.TakeLock();
    ASSIGN_OR_RETURN(const Held held, leases_.Find(caller, request.lease()));
    RETURN_IF_ERROR(
        CheckAreInputs(held.task(), {request.hashes().begin(), request.hashes().end()}));
  }
  v1::GetSmallBlobsResponse response;
  size_t bytes = 0;
  for (const std::string& hash : request.hashes()) {
    const absl::StatusOr<Blob> blob = store_.blobs().ReadIfWithin(hash, kLargestBlob);
    if (!blob.ok()) continue;
    if ((bytes += blob->size() + hash.size()) > kMostBytes) break;
    response.add_blobs(std::string(blob->bytes()));
  }
  return response;
}

// A damaged input is no fault of its task. The job stops as it is, so that it can go on after a
// repair, and end with the model that it would have had.
absl::Status Dispatcher::RecordDamage(const v1::TokenInfo& caller,
                                      const v1::GetBlobRequest& request, const absl::Status& read) {
  if (!absl::IsDataLoss(read)) return read;
  const Ledger::Lock lock = ledger_.TakeLock();
  ASSIGN_OR_RETURN(const Held held, leases_.Find(caller, request.lease()));
  Log("blob_damaged", {{"job", held.job->id()}, {"blob", request.hash()}});
  if (request.hash() == held.task().checkpoint()) {
    held.job->SetCheckpoint(held.place, "");
  } else if (request.hash() != held.task().lease().checkpoint()) {
    held.job->End(v1::JobStatus::FAILED,
                  absl::StrCat(read.message(), ". The job can then be resumed"), options_.clock());
  }
  RETURN_IF_ERROR(ledger_.Commit(held.job));
  return read;
}

absl::StatusOr<std::unique_ptr<Upload>> Dispatcher::BeginUpload(
    const v1::TokenInfo& caller, const v1::UploadRequest::Start& start) {
  {
    const Ledger::Lock lock = ledger_.TakeLock();
    ASSIGN_OR_RETURN(const Held held, leases_.Find(caller, start.lease()));
    if (held.task().lease().written_size() >= kMostBlobsPerLease)
      return absl::PermissionDeniedError("the task has put more blobs than any result names");
  }
  const auto record = [=, this](const absl::Status& written) {
    return RecordUpload(caller, start, written);
  };
  return Upload::Begin(store_, start, {start.lease(), /*resumable=*/false, record});
}

absl::Status Dispatcher::Change(const v1::TokenInfo& caller, const std::string& lease,
                                const std::function<absl::StatusOr<Sequel>(const Held&)>& change) {
  absl::Status outcome;
  const auto make = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const Held held, leases_.Find(caller, lease));
    ASSIGN_OR_RETURN(Sequel sequel, change(held));
    ledger_.CommitLater(held.job, [&outcome, sequel](const absl::Status& committed) {
      outcome = committed;
      if (committed.ok()) sequel();
    });
    return absl::OkStatus();
  };
  ledger_.Batch([&] { outcome.Update(make()); });
  return outcome;
}

absl::Status Dispatcher::RecordUpload(const v1::TokenInfo& caller,
                                      const v1::UploadRequest::Start& start,
                                      const absl::Status& written) {
  return Change(caller, start.lease(), [&](const Held& held) -> absl::StatusOr<Sequel> {
    if (!written.ok()) {
      if (!absl::IsInvalidArgument(written)) ledger_.NoteTrouble(held.job->id(), written);
      return written;
    }
    if (!start.is_checkpoint()) {
      if (!HasPut(held.task(), start.hash())) held.job->AddBlob(held.place, start.hash());
      return [] {};
    }
    held.job->SetCheckpoint(held.place, start.hash());
    return [&start, job = held.job, task = held.task()] {
      LogTask("checkpoint_saved", *job, task, start.hash());
    };
  });
}

absl::Status Dispatcher::CompleteTask(const v1::TokenInfo& caller,
                                      const v1::CompleteTaskRequest& request) {
  absl::Status recorded = RecordOutcome(caller, request);
  if (absl::IsAborted(recorded)) activity_.AddLate(caller.id(), request.activity());
  return recorded;
}

absl::Status Dispatcher::RecordOutcome(const v1::TokenInfo& caller,
                                       const v1::CompleteTaskRequest& request) {
  if (request.has_result() || request.has_crash()) {
    return Change(caller, request.lease(), [&](const Held& held) -> absl::StatusOr<Sequel> {
      RecordActivity(caller, held, request);
      if (request.has_crash()) return RecordCrash(held, request.crash());
      return RecordResult(held, request.result());
    });
  }
  const Ledger::Lock lock = ledger_.TakeLock();
  ASSIGN_OR_RETURN(const Held held, leases_.Find(caller, request.lease()));
  RecordActivity(caller, held, request);
  return leases_.Requeue(held, Metrics::Retry::kHandedBack);
}

// It comes before the commit, so a watcher that has a report has the activity behind it too.
void Dispatcher::RecordActivity(const v1::TokenInfo& caller, const Held& held,
                                const v1::CompleteTaskRequest& request) {
  if (request.activity().job() == held.job->id()) activity_.Add(caller.id(), request.activity());
}

absl::StatusOr<Dispatcher::Sequel> Dispatcher::RecordResult(const Held& held,
                                                            const v1::TaskResult& result) {
  const v1::TaskRecord task = held.task();
  const v1::TrainResult& train = result.train();
  if (result.has_train() &&
      !(HasPut(task, train.model()) && HasPut(task, train.logits()) &&
        (train.earlier_model().empty() || HasPut(task, train.earlier_model())))) {
    return absl::PermissionDeniedError("the result names a blob that this task did not put");
  }
  const double seconds = options_.clock() - leases_.TermOf(held).began;
  held.job->FinishTask(held.place, result, ledger_.Now(*held.job));
  return [=, this, &result, job = held.job] {
    metrics_.NoteTask(task.task(), result.has_failure(), seconds);
    LogTask(result.has_failure() ? "task_failed" : "task_done", *job, task, result.failure());
  };
}

Dispatcher::Sequel Dispatcher::RecordCrash(const Held& held, const std::string& crash) {
  const v1::TaskRecord task = held.task();
  const bool retried = held.job->RetryCrashedTask(held.place, crash, ledger_.Now(*held.job));
  return [=, this, job = held.job] {
    retried ? metrics_.NoteRetry(Metrics::Retry::kCrashed)
            : metrics_.NoteTask(task.task(), /*failed=*/true, 0);
    LogTask(retried ? "task_crashed" : "task_set_aside", *job, task, crash);
  };
}

}  // namespace accrete
