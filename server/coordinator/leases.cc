#include "server/coordinator/leases.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/log.h"
#include "base/status.h"

namespace accrete {
namespace {

std::string NameOf(const v1::Task& task) {
  if (task.has_mix()) return "mix";
  if (task.has_review()) return "review";
  return absl::StrCat(
      task.train().subnetwork(), ", ",
      task.train().has_refit() ? "refit" : absl::StrCat("fold ", task.train().fold()));
}

}  // namespace

void LogTask(absl::string_view event, const Job& job, const v1::TaskRecord& task,
             const std::string& detail) {
  Log(event, {{"job", job.id()},
              {"task", task.task().id()},
              {"worker", task.lease().worker()},
              {"detail", detail.empty() ? NameOf(task.task()) : detail}});
}

// It says where its task is, so there is no index to keep in step.
std::string Leases::NewId(const Held& held) const {
  return absl::StrCat(held.job->id(), "-", held.place, "-", options_.new_id(16));
}

void Leases::Begin(const Job& job, const v1::TaskRecord& task) {
  terms_[task.lease().id()] = {options_.clock(), options_.clock() + Length(job)};
  metrics_.NoteLease();
  LogTask("task_leased", job, task);
}

absl::StatusOr<Held> Leases::Find(const v1::TokenInfo& caller, const std::string& id) const {
  const std::vector<std::string> parts = absl::StrSplit(id, absl::MaxSplits('-', 2));
  Held held{ledger_.FindUnfinished(parts.front())};
  if (held.job != nullptr && parts.size() == 3 && absl::SimpleAtoi(parts[1], &held.place) &&
      held.job->tasks().leased().contains(held.place) && held.task().lease().id() == id &&
      held.task().lease().token() == caller.id()) {
    return held;
  }
  return absl::AbortedError("the lease is over");
}

std::vector<Held> Leases::All() const {
  std::vector<Held> all;
  for (const Ledger::JobPointer& job : ledger_.unfinished()) {
    for (const size_t place : job->tasks().leased()) all.push_back({job, place});
  }
  return all;
}

// A lease that has none was read from the store.
Leases::Term& Leases::TermOf(const Held& held) {
  const auto [entry, is_new] = terms_.try_emplace(held.task().lease().id());
  if (is_new)
    entry->second = {options_.clock(), options_.clock() + Length(*held.job) + kReconnectSeconds};
  return entry->second;
}

// A short job cannot wait long.
double Leases::Length(const Job& job) const {
  const std::optional<double> limit = job.time_limit();
  return limit ? std::min(std::max(*limit / 10, 1.5), options_.lease_seconds)
               : options_.lease_seconds;
}

absl::Status Leases::Requeue(const Held& held, Metrics::Retry cause) {
  const v1::TaskRecord task = held.task();
  held.job->RequeueTask(held.place, options_.clock());
  RETURN_IF_ERROR(ledger_.Commit(held.job));
  metrics_.NoteRetry(cause);
  LogTask(cause == Metrics::Retry::kExpired ? "lease_expired" : "task_handed_back", *held.job,
          task);
  return absl::OkStatus();
}

void Leases::Expire() {
  std::map<std::string, Term> live;
  std::vector<Held> expired;
  for (const Held& held : All()) {
    const Term& term = live[held.task().lease().id()] = TermOf(held);
    if (term.expires <= options_.clock()) expired.push_back(held);
  }
  terms_ = std::move(live);
  for (const Held& held : expired) {
    ledger_.fleet().Forget(held.task().lease().worker(), "its lease expired");
    // The next sweep tries again.
    if (!Requeue(held, Metrics::Retry::kExpired).ok()) return;
  }
}

}  // namespace accrete
