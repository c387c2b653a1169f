#ifndef ACCRETE_SERVER_COORDINATOR_DISPATCHER_H_
#define ACCRETE_SERVER_COORDINATOR_DISPATCHER_H_

#include <functional>
#include <memory>
#include <string>

#include "accrete/v1/services.pb.h"
#include "server/coordinator/activity_log.h"
#include "server/coordinator/dealer.h"
#include "server/coordinator/leases.h"
#include "server/coordinator/upload.h"

namespace accrete {

// Answers workers' calls: those of the WorkService in services.proto, which lists their errors.
// A `caller` has been authenticated. Thread-safe.
class Dispatcher {
 public:
  // All seven outlive the dispatcher.
  Dispatcher(Store& store, Ledger& ledger, Leases& leases, Dealer& dealer, Metrics& metrics,
             ActivityLog& activity, const CoordinatorOptions& options)
      : store_(store),
        ledger_(ledger),
        leases_(leases),
        dealer_(dealer),
        metrics_(metrics),
        activity_(activity),
        options_(options) {}

  // Waits up to `wait` seconds for a task. `is_there` is as for a Dealer.
  absl::StatusOr<v1::LeaseTaskResponse> LeaseTask(const v1::TokenInfo& caller,
                                                  const v1::WorkerInfo& worker, double wait,
                                                  std::function<bool()> is_there = {});
  v1::HeartbeatResponse Heartbeat(const v1::TokenInfo& caller, const v1::HeartbeatRequest& request);
  absl::StatusOr<Source> OpenBlob(const v1::TokenInfo& caller, const v1::GetBlobRequest& request);
  absl::StatusOr<v1::GetSmallBlobsResponse> GetSmallBlobs(const v1::TokenInfo& caller,
                                                          const v1::GetSmallBlobsRequest& request);
  // Null as for Upload::Begin.
  absl::StatusOr<std::unique_ptr<Upload>> BeginUpload(const v1::TokenInfo& caller,
                                                      const v1::UploadRequest::Start& start);
  absl::Status CompleteTask(const v1::TokenInfo& caller, const v1::CompleteTaskRequest& request);

  // Ends the waits for tasks, now and later, so that a server can stop at once.
  void Close();

 private:
  absl::Status RecordOutcome(const v1::TokenInfo& caller, const v1::CompleteTaskRequest& request);
  absl::Status RecordUpload(const v1::TokenInfo& caller, const v1::UploadRequest::Start& start,
                            const absl::Status& written);
  absl::Status RecordDamage(const v1::TokenInfo& caller, const v1::GetBlobRequest& request,
                            const absl::Status& read);

  // Makes a change to a lease's job, as part of a batch. The change gives what is to follow its
  // commit, or else an error, and then has changed nothing.
  using Sequel = std::function<void()>;
  absl::Status Change(const v1::TokenInfo& caller, const std::string& lease,
                      const std::function<absl::StatusOr<Sequel>(const Held&)>& change);

  // These need the ledger's lock.
  void Dismiss(const v1::TokenInfo& caller, const std::string& worker);
  void RecordActivity(const v1::TokenInfo& caller, const Held& held,
                      const v1::CompleteTaskRequest& request);
  Sequel RecordCrash(const Held& held, const std::string& crash);
  absl::StatusOr<Sequel> RecordResult(const Held& held, const v1::TaskResult& result);

  Store& store_;
  Ledger& ledger_;
  Leases& leases_;
  Dealer& dealer_;
  Metrics& metrics_;
  ActivityLog& activity_;
  const CoordinatorOptions& options_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_DISPATCHER_H_
