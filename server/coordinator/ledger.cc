#include "server/coordinator/ledger.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "ensemble/model/model_file.h"
#include "server/coordinator/groups.h"

namespace accrete {
namespace {

void LogCommit(const JobRows& changes) {
  const v1::JobStatus& status = changes.job.status();
  for (const v1::IterationReport& report : changes.reports) {
    const v1::CandidateReport* winner = Winner(report);
    Log("iteration_committed", {{"job", status.id()},
                                {"iteration", report.iteration()},
                                {"objective", winner == nullptr ? NAN : winner->objective()}});
  }
  if (status.reason().empty()) return;
  Log("job_ended", {{"job", status.id()},
                    {"state", status.State_Name(status.state())},
                    {"reason", status.reason()}});
}

}  // namespace

Ledger::Ledger(Store& store, const CoordinatorOptions& options)
    : table_(store), options_(options), combiner_([this](const Combiner::Work& batch) {
        const Lock lock = TakeLock();
        batch();
        CommitAll();
      }) {}

absl::Status Ledger::Load() {
  ASSIGN_OR_RETURN(const JobTable::Page page, table_.List({.unfinished_only = true}));
  for (const v1::JobStatus& job : page.jobs) missing_.push_back(job.id());
  std::ranges::reverse(missing_);
  ReadMissing();
  return absl::OkStatus();
}

size_t Ledger::CountUnfinished(const std::string& owner) const {
  const auto found = counts_.find(owner);
  return found == counts_.end() ? 0 : found->second;
}

size_t Ledger::CountLeases() const {
  size_t leases = 0;
  for (const JobPointer& job : unfinished_) leases += job->tasks().leased().size();
  return leases;
}

bool Ledger::HasQueuedTask() const {
  return std::ranges::any_of(unfinished_,
                             [](const JobPointer& job) { return !job->tasks().queued().empty(); });
}

Ledger::JobPointer Ledger::FindUnfinished(const std::string& id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

absl::StatusOr<Ledger::JobPointer> Ledger::Open(const std::string& id) {
  if (JobPointer job = FindUnfinished(id)) return job;
  ASSIGN_OR_RETURN(JobRows rows, table_.Read(id));
  return std::make_shared<Job>(Job::Restore(std::move(rows), options_.clock()));
}

absl::Status Ledger::Commit(const JobPointer& job, Store::Urgency urgency) {
  absl::Status outcome = Write(job, urgency);
  if (const auto entry = uncommitted_.extract(job)) {
    for (const Sequel& then : entry.mapped()) then(outcome);
  }
  return outcome;
}

void Ledger::CommitLater(const JobPointer& job, Sequel then) {
  uncommitted_[job].push_back(std::move(then));
  // The rest of the batch would still take it for unfinished.
  if (job->ended()) Commit(job).IgnoreError();
}

void Ledger::CommitAll() {
  while (!uncommitted_.empty()) Commit(JobPointer(uncommitted_.begin()->first)).IgnoreError();
}

absl::Status Ledger::Write(const JobPointer& job, Store::Urgency urgency) {
  const JobRows changes = job->TakeChanges(options_.clock());
  const std::string& id = changes.job.status().id();
  if (absl::Status written = table_.Write(changes, urgency); !written.ok()) {
    if (by_id_.contains(id)) {
      NoteTrouble(id, written);
      TakeBack(job);
    }
    return written;
  }
  LogCommit(changes);
  troubles_.erase(id);
  if (job->ended() || !changes.reports.empty() || job->question() != v1::JobStatus::NONE)
    reported_.notify_all();
  job->ended() ? Dismiss(id) : Admit(job);
  if (listener_) listener_();
  return absl::OkStatus();
}

void Ledger::TakeBack(const JobPointer& job) {
  const std::string id = job->id();
  if (absl::StatusOr<JobRows> rows = table_.Read(id); rows.ok()) {
    *job = Job::Restore(*std::move(rows), options_.clock());
  } else {
    Dismiss(id);
    missing_.push_back(id);
  }
}

void Ledger::NoteTrouble(const std::string& id, const absl::Status& trouble) {
  const std::string message(trouble.message());
  if (std::exchange(troubles_[id], message) != message)
    Log("storage_failed", {{"job", id}, {"error", message}});
}

void Ledger::ReadMissing() {
  std::erase_if(missing_, [&](const std::string& id) {
    const absl::StatusOr<JobPointer> job = Open(id);
    if (job.ok() && !(*job)->ended()) Admit(*job);
    if (job.ok() || absl::IsNotFound(job.status())) return true;
    NoteTrouble(id, job.status());
    return false;
  });
}

void Ledger::Forget(const std::string& id) {
  std::erase(missing_, id);
  troubles_.erase(id);
}

void Ledger::Admit(const JobPointer& job) {
  if (!by_id_.emplace(job->id(), job).second) return;
  unfinished_.push_back(job);
  ++counts_[job->owner()];
}

void Ledger::Dismiss(const std::string& id) {
  const JobPointer job = FindUnfinished(id);
  if (job == nullptr) return;
  by_id_.erase(id);
  std::erase(unfinished_, job);
  if (--counts_[job->owner()] == 0) counts_.erase(job->owner());
}

Moment Ledger::Now(const std::string& owner) const {
  const size_t owners = counts_.size() + (counts_.contains(owner) ? 0 : 1);
  const size_t share = fleet_.slots() / owners / std::max<size_t>(CountUnfinished(owner), 1);
  return {options_.clock(), static_cast<int>(std::max<size_t>(share, 1)), unfinished_.size() <= 1};
}

Moment Ledger::Now(const Job& job) const {
  Moment moment = Now(job.owner());
  moment.slots =
      static_cast<int>(std::clamp<size_t>(CountUsableSlots(job, fleet_), 1, moment.slots));
  return moment;
}

WorkerLoad Ledger::LoadOf(const std::string& worker) const {
  WorkerLoad total;
  for (const JobPointer& job : unfinished_) {
    const Loads& loads = job->tasks().loads();
    if (const auto found = loads.find(worker); found != loads.end())
      AddLoad(*job, found->second, total);
  }
  return total;
}

Loads Ledger::SumLoads() const {
  Loads loads;
  for (const JobPointer& job : unfinished_) {
    for (const auto& [worker, load] : job->tasks().loads()) AddLoad(*job, load, loads[worker]);
  }
  return loads;
}

std::map<std::string, int> Ledger::CountNetsByServer() const {
  std::map<std::string, int> nets;
  for (const auto& [id, server] : fleet_.servers()) nets[id] = 0;
  for (const JobPointer& job : unfinished_) {
    for (const size_t place : SelectServed(*job)) {
      for (const std::string& id : job->tasks()[place].group().servers()) {
        if (nets.contains(id)) ++nets[id];
      }
    }
  }
  return nets;
}

v1::JobStatus Ledger::Refresh(v1::JobStatus stored) const {
  const JobPointer job = FindUnfinished(stored.id());
  if (job != nullptr) stored = job->Status(options_.clock());
  if (!stored.reason().empty()) return stored;
  if (const auto trouble = troubles_.find(stored.id()); trouble != troubles_.end()) {
    stored.set_waiting(trouble->second);
    stored.set_waits_for_storage(true);
  } else if (stored.running_tasks() == 0) {
    stored.set_waiting(ExplainWait(job.get()));
  }
  return stored;
}

std::string Ledger::ExplainWait(const Job* job) const {
  if (job != nullptr && job->question() != v1::JobStatus::NONE) {
    return absl::StrCat("it needs its ",
                        job->question() == v1::JobStatus::BUILDERS ? "generator" : "metric_fn",
                        ", which Job.wait runs in Python");
  }
  if (fleet_.slots() == 0) return "no worker is connected; start one with `accrete worker`";
  if (job == nullptr || job->tasks().queued().empty()) return "";
  const v1::TaskRecord& next = job->tasks()[job->tasks().queued().front()];
  if (const size_t missing = CountMissingServers(*job, next, fleet_); missing > 0) {
    return absl::StrCat("it needs ", Count(missing, "more parameter server"),
                        "; start each with `accrete ps`");
  }
  if (IsTooLarge(*job, fleet_)) {
    return absl::StrFormat(
        "its next task needs at least %.0f MB of memory, and the largest worker has %.0f MB",
        static_cast<double>(next.memory_bytes()) / 1e6,
        static_cast<double>(fleet_.sizes().rbegin()->first.memory_bytes) / 1e6);
  }
  if (!NeedsABusySlot(*job, fleet_, SumLoads())) return "a worker has yet to take its next task";
  return absl::StrCat("other jobs have their turn on the ", Count(fleet_.slots(), "slot"));
}

}  // namespace accrete
