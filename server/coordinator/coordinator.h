#ifndef ACCRETE_SERVER_COORDINATOR_COORDINATOR_H_
#define ACCRETE_SERVER_COORDINATOR_COORDINATOR_H_

#include <condition_variable>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/services.pb.h"
#include "base/blob_store.h"
#include "base/clock.h"
#include "server/coordinator/job.h"

namespace accrete {

// Owns the jobs and leases their tasks to workers. Its methods answer the calls of services.proto,
// which lists their errors. It is thread-safe, and runs no thread: someone must call Tick often.
class Coordinator {
 public:
  // `blobs` outlives the coordinator, which deletes from it whatever no job needs.
  explicit Coordinator(BlobStore& blobs, Clock clock = SteadySeconds)
      : blobs_(blobs), clock_(std::move(clock)) {}

  std::string UploadDataset(const Blob& dataset);
  absl::StatusOr<v1::JobStatus> SubmitJob(const v1::SubmitJobRequest& request);
  std::vector<v1::JobStatus> ListJobs();
  absl::StatusOr<v1::JobStatus> CancelJob(const std::string& id);
  absl::StatusOr<Blob> DownloadModel(const std::string& id);

  struct News {
    v1::JobStatus status;
    std::vector<v1::IterationReport> reports;
  };
  // The status, and the reports from iteration `first` on. Waits up to `wait` seconds for there to
  // be such a report or for the job to end.
  absl::StatusOr<News> ReadJob(const std::string& id, size_t first, double wait);

  // Waits up to `wait` seconds for a task. Workers are served in the order in which they came, so
  // tasks go round-robin.
  std::optional<v1::Lease> LeaseTask(const v1::WorkerInfo& worker, double wait);
  v1::HeartbeatResponse Heartbeat(const v1::HeartbeatRequest& request);
  absl::StatusOr<Blob> GetBlob(const std::string& lease, const std::string& hash);
  absl::StatusOr<std::string> PutBlob(const std::string& lease, const Blob& blob);
  absl::Status CompleteTask(const v1::CompleteTaskRequest& request);

  // Enforces deadlines and expires leases.
  void Tick();

 private:
  struct Lease {
    Job* job = nullptr;
    std::string worker;
    uint64_t task = 0;
    double expires = 0;
    std::set<std::string> blobs;  // What the task may read, and what it has written.
  };
  struct Worker {
    int slots = 0;
    double expires = 0;
  };

  // All of these need the mutex.
  absl::StatusOr<Job*> FindJob(const std::string& id);
  absl::StatusOr<Lease*> FindLease(const std::string& id);
  Job* NextJob() const;
  Moment Now() const;
  void NoteWorker(const v1::WorkerInfo& worker);
  void Settle();

  BlobStore& blobs_;
  const Clock clock_;

  std::mutex mutex_;  // Guards everything below.
  std::condition_variable changed_;
  std::vector<std::unique_ptr<Job>> jobs_;  // Oldest first.
  std::vector<Job*> active_;
  std::map<std::string, Lease> leases_;
  std::map<std::string, Worker> workers_;
  std::list<const v1::WorkerInfo*> waiting_;
  std::map<std::string, double> uploads_;  // When each expires.
  double next_sweep_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_COORDINATOR_H_
