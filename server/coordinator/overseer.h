#ifndef ACCRETE_SERVER_COORDINATOR_OVERSEER_H_
#define ACCRETE_SERVER_COORDINATOR_OVERSEER_H_

#include <optional>

#include "server/coordinator/fair_shares.h"
#include "server/coordinator/leases.h"

namespace accrete {

// Does what no call prompts: it finds the workers that are lost or slow, the tasks that fit nowhere
// and those whose slots are due to other jobs. Whatever it cannot commit, it finds again.
class Overseer {
 public:
  // All five outlive the overseer.
  Overseer(Ledger& ledger, Leases& leases, FairShares& shares, Metrics& metrics,
           const CoordinatorOptions& options)
      : ledger_(ledger), leases_(leases), shares_(shares), metrics_(metrics), options_(options) {}

  // Needs the ledger's lock.
  void Sweep();

 private:
  void SetOversizedTasksAside();
  void RestartStragglers();
  void RecallLeases();

  Ledger& ledger_;
  Leases& leases_;
  FairShares& shares_;
  Metrics& metrics_;
  const CoordinatorOptions& options_;
  std::optional<double> last_sweep_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_OVERSEER_H_
