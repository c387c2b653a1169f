#include "server/coordinator/dispatcher.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/log.h"
#include "base/status.h"
#include "server/coordinator/matching.h"

namespace accrete {
namespace {

// For workers to find a coordinator that has restarted.
constexpr double kReconnectSeconds = 2;
// Most tasks end sooner than a recall would pay.
constexpr double kLeastSecondsBeforeRecall = 2;
constexpr int kMostBlobsPerLease = 16;

bool IsInput(const v1::TaskRecord& record, const std::string& hash) {
  const auto has_logits = [&](const v1::MixTask::Subnetwork& subnetwork) {
    return std::ranges::count(subnetwork.logits(), hash) > 0;
  };
  return !hash.empty() && (hash == record.task().dataset() || hash == record.checkpoint() ||
                           std::ranges::any_of(record.task().mix().subnetworks(), has_logits));
}

bool HasPut(const v1::TaskRecord& record, const std::string& hash) {
  return std::ranges::count(record.lease().written(), hash) > 0;
}

// Of a task as it was while it was leased.
void LogTask(absl::string_view event, const Job& job, const v1::TaskRecord& task,
             const std::string& detail) {
  Log(event, {{"job", job.id()},
              {"task", task.task().id()},
              {"worker", task.lease().worker()},
              {"detail", detail}});
}

std::string NameOf(const v1::Task& task) {
  if (task.has_mix()) return "mix";
  return absl::StrCat(
      task.train().subnetwork(), ", ",
      task.train().has_refit() ? "refit" : absl::StrCat("fold ", task.train().fold()));
}

}  // namespace

absl::StatusOr<v1::LeaseTaskResponse> Dispatcher::LeaseTask(const v1::TokenInfo& caller,
                                                            const v1::WorkerInfo& worker,
                                                            double wait) {
  Ledger::Lock lock = ledger_.TakeLock();
  ledger_.fleet().Note(worker, options_.clock() + options_.lease_seconds);
  v1::LeaseTaskResponse response;
  const std::optional<Held> chosen = AwaitTask(worker, wait, lock);
  if (!chosen) return response;

  const Held& held = *chosen;
  const Ledger::JobPointer& job = held.job;
  v1::TaskRecord::Lease holder;
  // It says where its task is, so there is no index to keep in step.
  holder.set_id(absl::StrCat(job->id(), "-", held.place, "-", options_.new_id(16)));
  holder.set_worker(worker.id());
  holder.set_token(caller.id());
  v1::Lease& lease = *response.mutable_lease() =
      job->StartTask(held.place, holder, ledger_.Now(*job));
  lease.set_checkpoint_seconds(options_.checkpoint_seconds);
  RETURN_IF_ERROR(ledger_.Commit(job));
  terms_[lease.id()] = {options_.clock(), options_.clock() + LeaseSeconds(*job)};
  metrics_.NoteLease();
  LogTask("task_leased", *job, held.task(), NameOf(lease.task()));
  return response;
}

std::optional<Dispatcher::Held> Dispatcher::AwaitTask(const v1::WorkerInfo& worker, double wait,
                                                      Ledger::Lock& lock) {
  const auto until = std::chrono::steady_clock::now() + Seconds(wait);
  const auto turn = waiting_.insert(waiting_.end(), &worker);
  const bool has_turn = ledger_.committed().wait_until(lock, until, [&] {
    return turn == waiting_.begin() &&
           std::ranges::any_of(ledger_.unfinished(),
                               [](const auto& job) { return !job->tasks().queued().empty(); });
  });
  waiting_.erase(turn);
  ledger_.committed().notify_all();
  ledger_.fleet().NoteFull(worker.id(), false);
  std::optional<Held> chosen;
  // If none of the tasks is for this worker, it waits on without holding up the line.
  if (has_turn) {
    ledger_.committed().wait_until(lock, until,
                                   [&] { return (chosen = ChooseTask(worker)).has_value(); });
  }
  return chosen;
}

std::optional<Dispatcher::Held> Dispatcher::ChooseTask(const v1::WorkerInfo& worker) {
  const std::vector<Ledger::JobPointer>& jobs = ledger_.unfinished();
  std::vector<Claim> claims = shares_.ClaimsOf(jobs);
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (!NextTaskFor(worker, *jobs[i], ledger_.fleet())) claims[i].queued = 0;
  }
  const std::optional<size_t> job = ChooseJob(claims);
  if (!job) return std::nullopt;
  Held held{jobs[*job], *NextTaskFor(worker, *jobs[*job], ledger_.fleet())};
  // Were it given a smaller task instead, it might never have the room.
  const bool has_room = HasRoomFor(worker, held.task());
  ledger_.fleet().NoteFull(worker.id(), !has_room);
  return has_room ? std::optional(std::move(held)) : std::nullopt;
}

v1::HeartbeatResponse Dispatcher::Heartbeat(const v1::TokenInfo& caller,
                                            const v1::HeartbeatRequest& request) {
  const Ledger::Lock lock = ledger_.TakeLock();
  if (request.leaving()) {
    ledger_.fleet().Forget(request.worker().id(), "it was stopped");
  } else {
    ledger_.fleet().Note(request.worker(), options_.clock() + options_.lease_seconds);
  }
  v1::HeartbeatResponse response;
  for (const std::string& id : request.leases()) {
    const absl::StatusOr<Held> held = FindLease(caller, id);
    if (!held.ok()) {
      response.add_revoked(id);
      continue;
    }
    Term& term = TermOf(*held);
    term.expires = options_.clock() + LeaseSeconds(*held->job);
    if (term.recalled) response.add_recalled(id);
  }
  return response;
}

absl::StatusOr<Source> Dispatcher::OpenBlob(const v1::TokenInfo& caller,
                                            const v1::GetBlobRequest& request) {
  Ledger::Lock lock = ledger_.TakeLock();
  ASSIGN_OR_RETURN(const Held held, FindLease(caller, request.lease()));
  if (!IsInput(held.task(), request.hash()))
    return absl::PermissionDeniedError("that blob is not one of this task's");
  const absl::StatusOr<Source> source = store_.blobs().Read(request.hash());
  lock.unlock();
  if (!source.ok()) return RecordDamage(caller, request, source.status());
  return Source{source->size, [=, this](const Sink& sink) {
                  return RecordDamage(caller, request, source->write(sink));
                }};
}

// A damaged input is no fault of its task. The job stops as it is, so that it can go on after a
// repair, and end with the model that it would have had.
absl::Status Dispatcher::RecordDamage(const v1::TokenInfo& caller,
                                      const v1::GetBlobRequest& request, const absl::Status& read) {
  if (!absl::IsDataLoss(read)) return read;
  const Ledger::Lock lock = ledger_.TakeLock();
  ASSIGN_OR_RETURN(const Held held, FindLease(caller, request.lease()));
  Log("blob_damaged", {{"job", held.job->id()}, {"blob", request.hash()}});
  if (request.hash() == held.task().checkpoint()) {
    held.job->SetCheckpoint(held.place, "");
  } else {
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
    ASSIGN_OR_RETURN(const Held held, FindLease(caller, start.lease()));
    if (held.task().lease().written_size() >= kMostBlobsPerLease)
      return absl::PermissionDeniedError("the task has put more blobs than any result names");
  }
  const auto record = [=, this](const absl::Status& written) {
    return RecordUpload(caller, start, written);
  };
  return Upload::Begin(store_, start, {start.lease(), /*resumable=*/false, record});
}

absl::Status Dispatcher::RecordUpload(const v1::TokenInfo& caller,
                                      const v1::UploadRequest::Start& start,
                                      const absl::Status& written) {
  const Ledger::Lock lock = ledger_.TakeLock();
  ASSIGN_OR_RETURN(const Held held, FindLease(caller, start.lease()));
  if (!written.ok()) {
    if (!absl::IsInvalidArgument(written)) ledger_.NoteTrouble(held.job->id(), written);
    return written;
  }
  if (start.is_checkpoint()) {
    held.job->SetCheckpoint(held.place, start.hash());
  } else {
    held.job->AddBlob(held.place, start.hash());
  }
  RETURN_IF_ERROR(ledger_.Commit(held.job));
  if (start.is_checkpoint()) LogTask("checkpoint_saved", *held.job, held.task(), start.hash());
  return absl::OkStatus();
}

absl::Status Dispatcher::CompleteTask(const v1::TokenInfo& caller,
                                      const v1::CompleteTaskRequest& request) {
  const Ledger::Lock lock = ledger_.TakeLock();
  ASSIGN_OR_RETURN(const Held held, FindLease(caller, request.lease()));
  if (request.has_result()) return RecordResult(held, request.result());
  if (request.has_crash()) return RecordCrash(held, request.crash());
  return Requeue(held, Metrics::Retry::kHandedBack);
}

absl::Status Dispatcher::RecordResult(const Held& held, const v1::TaskResult& result) {
  const v1::TaskRecord task = held.task();
  if (result.has_train() &&
      !(HasPut(task, result.train().model()) && HasPut(task, result.train().logits()))) {
    return absl::PermissionDeniedError("the result names a blob that this task did not put");
  }
  const double seconds = options_.clock() - TermOf(held).began;
  held.job->FinishTask(held.place, result, ledger_.Now(*held.job));
  RETURN_IF_ERROR(ledger_.Commit(held.job));
  metrics_.NoteTask(task.task(), result.has_failure(), seconds);
  LogTask(result.has_failure() ? "task_failed" : "task_done", *held.job, task,
          result.has_failure() ? result.failure() : NameOf(task.task()));
  return absl::OkStatus();
}

absl::Status Dispatcher::RecordCrash(const Held& held, const std::string& crash) {
  const v1::TaskRecord task = held.task();
  const bool retried = held.job->RetryCrashedTask(held.place, crash, ledger_.Now(*held.job));
  RETURN_IF_ERROR(ledger_.Commit(held.job));
  retried ? metrics_.NoteRetry(Metrics::Retry::kCrashed)
          : metrics_.NoteTask(task.task(), /*failed=*/true, 0);
  LogTask(retried ? "task_crashed" : "task_set_aside", *held.job, task, crash);
  return absl::OkStatus();
}

absl::Status Dispatcher::Requeue(const Held& held, Metrics::Retry cause) {
  const v1::TaskRecord task = held.task();
  held.job->RequeueTask(held.place, options_.clock());
  RETURN_IF_ERROR(ledger_.Commit(held.job));
  metrics_.NoteRetry(cause);
  LogTask(cause == Metrics::Retry::kExpired ? "lease_expired" : "task_handed_back", *held.job, task,
          NameOf(task.task()));
  return absl::OkStatus();
}

void Dispatcher::Sweep() {
  const Ledger::Lock lock = ledger_.TakeLock();
  const double now = options_.clock();
  shares_.Account(ledger_.unfinished(), now - std::exchange(last_sweep_, now).value_or(now));
  ledger_.fleet().ForgetExpired(now);
  ExpireLeases();
  SetOversizedTasksAside();
  RecallLeases();
}

void Dispatcher::ExpireLeases() {
  std::map<std::string, Term> live;
  std::vector<Held> expired;
  for (const Ledger::JobPointer& job : ledger_.unfinished()) {
    for (const size_t place : job->tasks().leased()) {
      const Held held{job, place};
      const Term& term = live[held.task().lease().id()] = TermOf(held);
      if (term.expires <= options_.clock()) expired.push_back(held);
    }
  }
  terms_ = std::move(live);
  for (const Held& held : expired) {
    ledger_.fleet().Forget(held.task().lease().worker(), "its lease expired");
    // The next sweep tries again.
    if (!Requeue(held, Metrics::Retry::kExpired).ok()) return;
  }
}

void Dispatcher::SetOversizedTasksAside() {
  if (ledger_.fleet().workers().empty()) return;
  for (const Ledger::JobPointer& job : std::vector(ledger_.unfinished())) {
    if (job->tasks().queued().empty() || CanBeServed(*job, ledger_.fleet())) continue;
    // The next sweep tries again.
    if (job->SetQueueAside("no worker has the memory for it", ledger_.Now(*job)))
      ledger_.Commit(job).IgnoreError();
  }
}

void Dispatcher::RecallLeases() {
  if (options_.checkpoint_seconds == 0) return;
  const std::vector<Ledger::JobPointer>& jobs = ledger_.unfinished();
  const Fleet& fleet = ledger_.fleet();
  std::map<std::string, int> leases = ledger_.CountLeasesByWorker();
  std::vector<Claim> claims = shares_.ClaimsOf(jobs);
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (!NeedsABusySlot(*jobs[i], fleet, leases)) claims[i].queued = 0;
  }
  const auto is_wanted_by_another = [&](const std::string& worker, size_t holder) {
    const auto found = fleet.workers().find(worker);
    for (size_t i = 0; found != fleet.workers().end() && i < jobs.size(); ++i) {
      if (i != holder && claims[i].queued > 0 && NextTaskFor(found->second.info, *jobs[i], fleet))
        return true;
    }
    return false;
  };
  std::vector<size_t> recalls = ChooseRecalls(claims);
  for (size_t i = 0; i < jobs.size(); ++i) {
    for (const size_t place : jobs[i]->tasks().leased()) {
      const Held held{jobs[i], place};
      Term& term = TermOf(held);
      term.recalled = recalls[i] > 0 && held.task().task().has_train() &&
                      options_.clock() >= term.began + kLeastSecondsBeforeRecall &&
                      is_wanted_by_another(held.task().lease().worker(), i);
      if (term.recalled) --recalls[i];
    }
  }
}

absl::StatusOr<Dispatcher::Held> Dispatcher::FindLease(const v1::TokenInfo& caller,
                                                       const std::string& id) const {
  const std::vector<std::string> parts = absl::StrSplit(id, absl::MaxSplits('-', 2));
  Held held{ledger_.FindUnfinished(parts.front())};
  if (held.job != nullptr && parts.size() == 3 && absl::SimpleAtoi(parts[1], &held.place) &&
      held.job->tasks().leased().contains(held.place) && held.task().lease().id() == id &&
      held.task().lease().token() == caller.id()) {
    return held;
  }
  return absl::AbortedError("the lease is over");
}

// A short job cannot wait long for a lost worker.
double Dispatcher::LeaseSeconds(const Job& job) const {
  const std::optional<double> limit = job.time_limit();
  return limit ? std::min(std::max(*limit / 10, 1.5), options_.lease_seconds)
               : options_.lease_seconds;
}

// A lease that has none was read from the store.
Dispatcher::Term& Dispatcher::TermOf(const Held& held) {
  const double now = options_.clock();
  const Term restored{now, now + LeaseSeconds(*held.job) + kReconnectSeconds};
  return terms_.try_emplace(held.task().lease().id(), restored).first->second;
}

}  // namespace accrete
