#ifndef ACCRETE_SERVER_COORDINATOR_SHARES_H_
#define ACCRETE_SERVER_COORDINATOR_SHARES_H_

#include <map>
#include <string>
#include <vector>

#include "server/coordinator/ledger.h"
#include "server/placement/placement.h"

namespace accrete {

// How much of the slots each job and each user has had lately. It starts anew with the process.
class Shares {
 public:
  // The jobs have run as they do now for this long.
  void Account(const std::vector<Ledger::JobPointer>& jobs, double seconds);
  // One for each job.
  std::vector<Claim> ClaimsOf(const std::vector<Ledger::JobPointer>& jobs) const;

 private:
  std::map<std::string, double> by_job_;
  std::map<std::string, double> by_owner_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_SHARES_H_
