#ifndef ACCRETE_SERVER_COORDINATOR_JOB_H_
#define ACCRETE_SERVER_COORDINATOR_JOB_H_

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "accrete/v1/job.pb.h"
#include "accrete/v1/services.pb.h"
#include "ensemble/search/search.h"
#include "server/coordinator/deadlines.h"
#include "server/placement/placement.h"

namespace accrete {

// The present moment, as a job needs to know it.
struct Moment {
  double now = 0;
  int slots = 1;  // The job's share of the workers' slots.
};

// A search with its queue of tasks and its deadline. The caller serialises all calls.
class Job {
 public:
  static constexpr double kLongestLease = 10;

  // `seconds_spent` of the time limit are already gone. The rest runs from the first task's start.
  Job(std::string id, Search search, double seconds_spent, int slots);

  const std::string& id() const { return id_; }
  const Search& search() const { return search_; }
  bool ended() const { return state_ != v1::JobStatus::QUEUED && state_ != v1::JobStatus::RUNNING; }
  Backlog backlog() const { return {queue_.size(), running_.size()}; }
  bool IsRunning(uint64_t task) const { return running_.contains(task); }
  v1::JobStatus Status(double now) const;
  std::set<std::string> LiveBlobs() const;

  // Starts the first queued task, and gives a lease for it that lacks only its id.
  v1::Lease StartTask(Moment moment);
  // These two take a running task.
  void FinishTask(uint64_t task, const v1::TaskResult& result, Moment moment);
  void RequeueTask(uint64_t task, double now);
  // How long a lease lasts without renewal. A short job cannot wait long for a lost worker.
  double LeaseSeconds() const;

  // Acts on deadlines. Tasks that this or FinishTask drops stop being IsRunning.
  void Tick(Moment moment);
  void Cancel(double now);

 private:
  enum class Phase { kTraining, kMixing, kRefitting };
  struct Running {
    PlannedTask planned;
    double since = 0;  // In the job's own time, as are all moments below.
    double allowance = 0;
  };

  double Elapsed(double now) const;
  double Allowance(double elapsed, int slots) const;
  // Lets this iteration's training go on until `target`, as far as the deadlines allow.
  void Postpone(double target, double now);
  void BeginIteration(Moment moment);
  void BeginMixing(Moment moment);
  void AfterIteration(Moment moment);
  void BeginRefit(std::string reason, double now);
  void SkipLateRefits(double now);
  void EndOnTime(double now);
  void End(v1::JobStatus::State state, std::string reason, double now);

  std::string id_;
  Search search_;
  std::optional<Deadlines> deadlines_;
  v1::JobStatus::State state_ = v1::JobStatus::QUEUED;
  std::string reason_;
  double elapsed_ = 0;  // While the job is not running.
  double origin_ = 0;   // While it is: the clock's reading at the job's time 0.

  std::deque<PlannedTask> queue_;
  std::map<uint64_t, Running> running_;
  Phase phase_ = Phase::kTraining;
  size_t iteration_tasks_ = 0;
  double iteration_target_ = 0;  // When this iteration's training should end.
  double seconds_needed_ = 0;    // To get through this iteration on one core, as estimated.
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_JOB_H_
