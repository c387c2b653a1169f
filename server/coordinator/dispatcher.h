#ifndef ACCRETE_SERVER_COORDINATOR_DISPATCHER_H_
#define ACCRETE_SERVER_COORDINATOR_DISPATCHER_H_

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "accrete/v1/services.pb.h"
#include "server/coordinator/ledger.h"
#include "server/coordinator/metrics.h"
#include "server/coordinator/shares.h"
#include "server/coordinator/upload.h"

namespace accrete {

// Leases tasks to workers, and answers their other calls: those of the WorkService in
// services.proto, which lists their errors. A `caller` has been authenticated. Thread-safe.
class Dispatcher {
 public:
  // All four outlive the dispatcher.
  Dispatcher(Store& store, Ledger& ledger, Metrics& metrics, const CoordinatorOptions& options)
      : store_(store), ledger_(ledger), metrics_(metrics), options_(options) {}

  // Waits up to `wait` seconds for a task. Workers are served in the order in which they came, so
  // tasks go round-robin.
  absl::StatusOr<v1::LeaseTaskResponse> LeaseTask(const v1::TokenInfo& caller,
                                                  const v1::WorkerInfo& worker, double wait);
  v1::HeartbeatResponse Heartbeat(const v1::TokenInfo& caller, const v1::HeartbeatRequest& request);
  absl::StatusOr<Source> OpenBlob(const v1::TokenInfo& caller, const v1::GetBlobRequest& request);
  // Null as for Upload::Begin.
  absl::StatusOr<std::unique_ptr<Upload>> BeginUpload(const v1::TokenInfo& caller,
                                                      const v1::UploadRequest::Start& start);
  absl::Status CompleteTask(const v1::TokenInfo& caller, const v1::CompleteTaskRequest& request);

  // Expires leases and workers, and recalls the tasks whose slots are due to other jobs.
  void Sweep();

 private:
  struct Held {
    const v1::TaskRecord& task() const { return job->tasks()[place]; }

    Ledger::JobPointer job;
    size_t place = 0;
  };
  // The part of a lease that is not stored.
  struct Term {
    double began = 0;
    double expires = 0;
    bool recalled = false;
  };

  absl::Status RecordUpload(const v1::TokenInfo& caller, const v1::UploadRequest::Start& start,
                            const absl::Status& written);
  absl::Status RecordDamage(const v1::TokenInfo& caller, const v1::GetBlobRequest& request,
                            const absl::Status& read);

  // All of these need the ledger's lock.
  std::optional<Held> AwaitTask(const v1::WorkerInfo& worker, double wait, Ledger::Lock& lock);
  std::optional<Held> ChooseTask(const v1::WorkerInfo& worker);
  absl::StatusOr<Held> FindLease(const v1::TokenInfo& caller, const std::string& id) const;
  double LeaseSeconds(const Job& job) const;
  Term& TermOf(const Held& held);
  absl::Status Requeue(const Held& held, Metrics::Retry cause);
  absl::Status RecordCrash(const Held& held, const std::string& crash);
  absl::Status RecordResult(const Held& held, const v1::TaskResult& result);
  void ExpireLeases();
  void SetOversizedTasksAside();
  void RecallLeases();

  Store& store_;
  Ledger& ledger_;
  Metrics& metrics_;
  const CoordinatorOptions& options_;

  // The ledger's mutex guards everything below.
  std::list<const v1::WorkerInfo*> waiting_;
  std::map<std::string, Term> terms_;  // By lease.
  Shares shares_;
  std::optional<double> last_sweep_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_DISPATCHER_H_
