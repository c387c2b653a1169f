#include "server/coordinator/coordinator.h"

#include <utility>
#include <vector>

#include "base/status.h"

namespace accrete {
namespace {

constexpr double kSweepSeconds = 0.25;

}  // namespace

absl::StatusOr<std::unique_ptr<Coordinator>> Coordinator::Open(FileSystem& files,
                                                               CoordinatorOptions options) {
  ASSIGN_OR_RETURN(std::unique_ptr<Store> store, Store::Open(files, options.clock));
  std::unique_ptr<Coordinator> coordinator(new Coordinator(std::move(store), std::move(options)));
  RETURN_IF_ERROR(coordinator->keyring_.Load());
  RETURN_IF_ERROR(coordinator->datasets_.Load());
  RETURN_IF_ERROR(coordinator->ledger_.Load());
  return coordinator;
}

Coordinator::Coordinator(std::unique_ptr<Store> store, CoordinatorOptions options)
    : options_(std::move(options)), store_(std::move(store)) {}

void Coordinator::Tick() {
  const bool sweeps = options_.clock() >= next_sweep_;
  {
    const Ledger::Lock lock = ledger_.TakeLock();
    if (sweeps) ledger_.ReadMissing();
    for (const Ledger::JobPointer& job : std::vector(ledger_.unfinished())) {
      // The job's status tells of a failure, and its deadline comes again.
      if (job->Tick(ledger_.Now(job->owner()))) ledger_.Commit(job).IgnoreError();
    }
    if (!sweeps) return;
    roster_.Sweep();
    overseer_.Sweep();
    dealer_.Wake();  // A task may have been waiting for a worker that has gone.
  }
  next_sweep_ = options_.clock() + kSweepSeconds;
  datasets_.DropExpired();
  store_->Collect();
  store_->RefillReserve();
}

}  // namespace accrete
