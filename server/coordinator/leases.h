#ifndef ACCRETE_SERVER_COORDINATOR_LEASES_H_
#define ACCRETE_SERVER_COORDINATOR_LEASES_H_

#include <map>
#include <string>
#include <vector>

#include "server/coordinator/ledger.h"
#include "server/coordinator/metrics.h"

namespace accrete {

// A task's row in a job.
struct Held {
  const v1::TaskRecord& task() const { return job->tasks()[place]; }

  Ledger::JobPointer job;
  size_t place = 0;
};

// Of a task as it was while it was leased. The detail is by default its name.
void LogTask(absl::string_view event, const Job& job, const v1::TaskRecord& task,
             const std::string& detail = "");

// Finds the leases in the ledger's jobs, and keeps the part of them that is not stored. Every call
// needs the ledger's lock.
class Leases {
 public:
  struct Term {
    double began = 0;
    double expires = 0;
    bool recalled = false;
  };

  // For workers and servers to find a coordinator that has restarted.
  static constexpr double kReconnectSeconds = 2;

  // All three outlive this.
  Leases(Ledger& ledger, Metrics& metrics, const CoordinatorOptions& options)
      : ledger_(ledger), metrics_(metrics), options_(options) {}

  std::string NewId(const Held& held) const;
  // Once the lease is committed.
  void Begin(const Job& job, const v1::TaskRecord& task);

  // Aborted: the lease is over, or is another token's.
  absl::StatusOr<Held> Find(const v1::TokenInfo& caller, const std::string& id) const;
  std::vector<Held> All() const;
  Term& TermOf(const Held& held);
  // How long the job waits for a silent worker or server.
  double Length(const Job& job) const;

  // Ends this lease and no other, and commits.
  absl::Status Requeue(const Held& held, Metrics::Retry cause);
  void Expire();

 private:
  Ledger& ledger_;
  Metrics& metrics_;
  const CoordinatorOptions& options_;
  std::map<std::string, Term> terms_;  // By lease.
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_LEASES_H_
