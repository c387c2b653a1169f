#ifndef ACCRETE_SERVER_COORDINATOR_FAIR_SHARES_H_
#define ACCRETE_SERVER_COORDINATOR_FAIR_SHARES_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "server/coordinator/ledger.h"
#include "server/placement/placement.h"

namespace accrete {

// The lines in which users and jobs wait for their turns. They start anew with the process.
class FairShares {
 public:
  // The jobs, which are all the unfinished ones, have run as they do now for this long.
  void Account(const std::vector<Ledger::JobPointer>& jobs, double seconds);
  // One for each job.
  std::vector<Claim> ClaimsOf(const std::vector<Ledger::JobPointer>& jobs) const;

 private:
  struct Standing {
    int64_t place_in_line = 0;
    double used = 0;  // Slot-seconds of the present turn.
  };

  void Charge(Standing& standing, double slot_seconds);

  std::map<std::string, Standing> by_job_;
  std::map<std::string, Standing> by_owner_;  // Kept between jobs, or new ones would jump the line.
  int64_t last_place_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_FAIR_SHARES_H_
