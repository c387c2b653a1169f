#ifndef ACCRETE_SERVER_COORDINATOR_DEALER_H_
#define ACCRETE_SERVER_COORDINATOR_DEALER_H_

#include <condition_variable>
#include <functional>
#include <list>
#include <optional>
#include <vector>

#include "accrete/v1/services.pb.h"
#include "server/coordinator/fair_shares.h"
#include "server/coordinator/leases.h"

namespace accrete {

// Deals queued tasks to the workers that wait in line. Those that hold a task's table come first,
// and otherwise they are served in the order in which they came, so tasks go round-robin.
//
// The first in line deals for all. So a change wakes one thread however many wait, and then only
// those that have got a task.
class Dealer {
 public:
  struct Request {
    const v1::TokenInfo& caller;
    const v1::WorkerInfo& worker;
    double seconds_to_wait = 0;
    // Unless it is empty, any thread may ask this whether the call can still be answered.
    std::function<bool()> is_there;
  };

  // All five outlive the dealer.
  Dealer(Ledger& ledger, Leases& leases, const FairShares& shares, Metrics& metrics,
         const CoordinatorOptions& options);

  // It takes the ledger's lock, which the others need.
  absl::StatusOr<v1::LeaseTaskResponse> Await(const Request& request);
  // Something has changed that may let a task start. Commits call it by themselves.
  void Wake();
  // Nobody waits from now on.
  void Close();

 private:
  struct Waiter {
    const Request& request;
    std::optional<absl::StatusOr<v1::LeaseTaskResponse>> answer;
    std::condition_variable wake;
  };

  // It puts its commits off.
  void Deal();
  void GoDownTheLine(bool holders_only);
  void Hand(const Held& held, Waiter& waiter);
  bool IsAtHand(const v1::WorkerInfo& worker, const Job& job) const;
  std::optional<Held> ChooseTask(const v1::WorkerInfo& worker) const;
  v1::LeaseTaskResponse Start(const Held& held, const Request& request);

  Ledger& ledger_;
  Leases& leases_;
  const FairShares& shares_;
  Metrics& metrics_;
  const CoordinatorOptions& options_;
  std::list<Waiter*> line_;
  bool is_closed_ = false;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_DEALER_H_
