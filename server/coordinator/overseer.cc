#include "server/coordinator/overseer.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace accrete {

// Most tasks end sooner than a recall would pay.
constexpr double kLeastSecondsBeforeRecall = 2;

void Overseer::Sweep() {
  const double now = options_.clock();
  shares_.Account(ledger_.unfinished(), now - std::exchange(last_sweep_, now).value_or(now));
  ledger_.fleet().ForgetSilentSince(now - options_.lease_seconds);
  leases_.Expire();
  SetOversizedTasksAside();
  RestartStragglers();
  RecallLeases();
}

void Overseer::SetOversizedTasksAside() {
  for (const Ledger::JobPointer& job : std::vector(ledger_.unfinished())) {
    if (IsTooLarge(*job, ledger_.fleet()) &&
        job->SetQueueAside("no worker has the memory for it", ledger_.Now(*job))) {
      ledger_.Commit(job).IgnoreError();
    }
  }
}

// A slot that is free has found nothing else to do, so a copy delays no other task.
void Overseer::RestartStragglers() {
  const Fleet& fleet = ledger_.fleet();
  size_t free_slots = fleet.slots() - std::min(ledger_.CountLeases(), fleet.slots());
  if (free_slots == 0) return;
  const Loads loads = ledger_.SumLoads();
  for (const Held& held : leases_.All()) {
    const auto could_take_it = [&](const auto& entry) {
      return entry.first != held.task().lease().worker() &&
             IsFreeFor(entry.second.info, loads, held.task());
    };
    if (!held.job->IsStraggling(held.place, options_.clock()) ||
        std::ranges::none_of(fleet.workers(), could_take_it)) {
      continue;
    }
    held.job->StartAgain(held.place, options_.clock());
    if (!ledger_.Commit(held.job).ok()) return;
    metrics_.NoteRetry(Metrics::Retry::kStraggled);
    LogTask("task_straggles", *held.job, held.task());
    if (--free_slots == 0) return;
  }
}

void Overseer::RecallLeases() {
  if (options_.checkpoint_seconds == 0) return;
  const std::vector<Ledger::JobPointer>& jobs = ledger_.unfinished();
  const Fleet& fleet = ledger_.fleet();
  const Loads loads = ledger_.SumLoads();
  std::vector<Claim> claims = shares_.ClaimsOf(jobs);
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (claims[i].queued > 0 && !NeedsABusySlot(*jobs[i], fleet, loads)) claims[i].queued = 0;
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
      Leases::Term& term = leases_.TermOf(held);
      term.recalled = recalls[i] > 0 && held.task().task().has_train() &&
                      options_.clock() >= term.began + kLeastSecondsBeforeRecall &&
                      is_wanted_by_another(held.task().lease().worker(), i);
      if (term.recalled) --recalls[i];
    }
  }
}

}  // namespace accrete
