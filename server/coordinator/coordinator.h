#ifndef ACCRETE_SERVER_COORDINATOR_COORDINATOR_H_
#define ACCRETE_SERVER_COORDINATOR_COORDINATOR_H_

#include <memory>
#include <string>

#include "server/coordinator/dispatcher.h"
#include "server/coordinator/job_desk.h"
#include "server/coordinator/overseer.h"
#include "server/coordinator/roster_desk.h"
#include "server/store/keyring.h"

namespace accrete {

// All of a coordinator but gRPC. It is thread-safe, and runs no thread: one must call Tick often.
// It keeps nothing that it would miss after a crash, so there is nothing to close.
class Coordinator {
 public:
  // Carries on from what is among `files`, which outlive it and have no other user.
  static absl::StatusOr<std::unique_ptr<Coordinator>> Open(FileSystem& files,
                                                           CoordinatorOptions options);

  const CoordinatorOptions& options() const { return options_; }
  Store& store() { return *store_; }
  Keyring& keyring() { return keyring_; }
  Datasets& datasets() { return datasets_; }
  JobDesk& desk() { return desk_; }
  Dispatcher& dispatcher() { return dispatcher_; }
  RosterDesk& roster() { return roster_; }
  std::string RenderMetrics() { return metrics_.Render(ledger_); }

  // Enforces deadlines. A few times a second it also expires leases and removes unused blobs.
  void Tick();

 private:
  Coordinator(std::unique_ptr<Store> store, CoordinatorOptions options);

  const CoordinatorOptions options_;
  const std::unique_ptr<Store> store_;
  Keyring keyring_{*store_};
  Datasets datasets_{*store_, options_.clock};
  Ledger ledger_{*store_, options_};
  Metrics metrics_;
  ActivityLog activity_{options_.max_activity_bytes};
  JobDesk desk_{*store_, datasets_, ledger_, activity_, options_};
  FairShares shares_;
  Leases leases_{ledger_, metrics_, options_};
  Dealer dealer_{ledger_, leases_, shares_, metrics_, options_};
  Dispatcher dispatcher_{*store_, ledger_, leases_, dealer_, metrics_, activity_, options_};
  RosterDesk roster_{ledger_, leases_, dealer_, metrics_, options_};
  Overseer overseer_{ledger_, leases_, shares_, metrics_, options_};
  double next_sweep_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_COORDINATOR_H_
