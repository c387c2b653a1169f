#ifndef ACCRETE_SERVER_COORDINATOR_ROSTER_DESK_H_
#define ACCRETE_SERVER_COORDINATOR_ROSTER_DESK_H_

#include <functional>
#include <string>

#include "accrete/v1/services.pb.h"
#include "server/coordinator/dealer.h"
#include "server/coordinator/leases.h"

namespace accrete {

// Answers parameter servers' calls, and acts on their loss.
class RosterDesk {
 public:
  // All five outlive the desk.
  RosterDesk(Ledger& ledger, Leases& leases, Dealer& dealer, Metrics& metrics,
             const CoordinatorOptions& options)
      : ledger_(ledger), leases_(leases), dealer_(dealer), metrics_(metrics), options_(options) {}

  // As in services.proto. The `caller` has been authenticated. Thread-safe.
  absl::StatusOr<v1::Roster> Attend(const v1::TokenInfo& caller, const v1::AttendRequest& request);
  // Sends the nets of silent servers back to their checkpoints. Needs the ledger's lock.
  void Sweep();

 private:
  v1::Roster ListNets(const std::string& server) const;
  absl::Status DisbandIf(const std::function<bool(const Job&, const std::string& server)>& is_lost);

  Ledger& ledger_;
  Leases& leases_;
  Dealer& dealer_;
  Metrics& metrics_;
  const CoordinatorOptions& options_;
  const double opened_at_ = options_.clock();
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_ROSTER_DESK_H_
