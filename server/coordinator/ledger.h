#ifndef ACCRETE_SERVER_COORDINATOR_LEDGER_H_
#define ACCRETE_SERVER_COORDINATOR_LEDGER_H_

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/combiner.h"
#include "server/coordinator/fleet.h"
#include "server/coordinator/job.h"
#include "server/coordinator/matching.h"
#include "server/coordinator/options.h"
#include "server/store/job_table.h"

namespace accrete {

// The unfinished jobs, in memory and in step with the store. Jobs that have ended are only there.
//
// Whoever changes a job commits it before letting go of the lock. So nobody sees a change that is
// not durable, and one that cannot be stored has never happened.
class Ledger {
 public:
  using JobPointer = std::shared_ptr<Job>;
  using Lock = std::unique_lock<std::mutex>;

  // `store` and `options` outlive the ledger.
  Ledger(Store& store, const CoordinatorOptions& options);
  // Call it first.
  absl::Status Load();

  JobTable& table() { return table_; }
  Lock TakeLock() { return Lock(mutex_); }
  // Runs `change` under the lock, on some thread, and then makes the commits that it put off. Calls
  // that come while the disk is busy share the next of those, so a slow disk makes batches larger.
  void Batch(const std::function<void()>& change) { combiner_.Run(change); }

  // All that follows needs the lock.

  // It hears of each commit, and must not change a job.
  void set_listener(std::function<void()> listener) { listener_ = std::move(listener); }
  // Notified of a report or a job's end.
  std::condition_variable& reported() { return reported_; }
  Fleet& fleet() { return fleet_; }

  // Oldest first. A commit may change the list.
  const std::vector<JobPointer>& unfinished() const { return unfinished_; }
  size_t CountUnfinished(const std::string& owner) const;
  size_t CountLeases() const;
  bool HasQueuedTask() const;
  // Null unless it is unfinished.
  JobPointer FindUnfinished(const std::string& id) const;
  // Any job.
  absl::StatusOr<JobPointer> Open(const std::string& id);

  // Stores the job's changes, or else takes them back.
  absl::Status Commit(const JobPointer& job, Store::Urgency urgency = Store::Urgency::kUsual);
  // The same, put off until CommitAll. `then` gets the outcome, under the lock. By that time later
  // changes may have moved the job's tasks.
  using Sequel = std::function<void(const absl::Status&)>;
  void CommitLater(const JobPointer& job, Sequel then);
  void CommitAll();
  // The job's status gives this as its reason for waiting, until its next commit.
  void NoteTrouble(const std::string& id, const absl::Status& trouble);
  // Tries again with the unfinished jobs that could not be read.
  void ReadMissing();
  void Forget(const std::string& id);

  Moment Now(const std::string& owner) const;
  // The same, with no more slots than the workers' memory lets this job use.
  Moment Now(const Job& job) const;
  WorkerLoad LoadOf(const std::string& worker) const;
  Loads SumLoads() const;
  // For every server that is connected, by its id.
  std::map<std::string, int> CountNetsByServer() const;
  // Brings a stored status up to date, and says why the job waits.
  v1::JobStatus Refresh(v1::JobStatus stored) const;

 private:
  absl::Status Write(const JobPointer& job, Store::Urgency urgency);
  void Admit(const JobPointer& job);
  void Dismiss(const std::string& id);
  void TakeBack(const JobPointer& job);
  std::string ExplainWait(const Job* job) const;

  JobTable table_;
  const CoordinatorOptions& options_;
  Combiner combiner_;

  std::mutex mutex_;  // Guards everything below, and the jobs.
  std::function<void()> listener_;
  std::condition_variable reported_;
  Fleet fleet_;
  std::vector<JobPointer> unfinished_;
  std::map<std::string, JobPointer> by_id_;
  std::map<std::string, size_t> counts_;  // By owner.
  std::map<JobPointer, std::vector<Sequel>> uncommitted_;
  std::vector<std::string> missing_;
  std::map<std::string, std::string> troubles_;  // By job.
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_LEDGER_H_
