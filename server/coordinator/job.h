#ifndef ACCRETE_SERVER_COORDINATOR_JOB_H_
#define ACCRETE_SERVER_COORDINATOR_JOB_H_

#include <optional>
#include <string>
#include <vector>

#include "accrete/v1/services.pb.h"
#include "ensemble/search/search.h"
#include "server/coordinator/deadlines.h"
#include "server/coordinator/job_clock.h"
#include "server/coordinator/task_list.h"
#include "server/store/job_table.h"

namespace accrete {

// The present moment, as a job needs to know it.
struct Moment {
  double now = 0;
  int slots = 1;      // The job's share of the workers' slots.
  bool alone = true;  // No other job wants any.
};

// A search with its tasks, their leases and its deadline. It changes only in memory, and says what
// to store. The caller serialises all calls. Tasks are named by their place in `tasks()`.
class Job {
 public:
  // `record` has the job's names, and the seconds that are already gone. `spec` is resolved.
  static Job Start(v1::JobRecord record, v1::JobSpec spec, v1::DatasetHeader header,
                   std::string dataset, int slots);
  // From all of its rows. Its clock goes on from the last change.
  static Job Restore(JobRows rows, double now);
  // What has changed since the last call, or since Restore.
  JobRows TakeChanges(double now);

  const std::string& id() const { return record_.status().id(); }
  const std::string& owner() const { return record_.status().owner(); }
  bool ended() const { return !record_.status().reason().empty(); }
  const Search& search() const { return search_; }
  const TaskList& tasks() const { return tasks_; }
  std::optional<double> time_limit() const;
  // Of each task's memory, the part that a worker's slots share.
  uint64_t table_bytes() const { return table_bytes_; }
  v1::JobStatus Status(double now) const;

  // Gives a queued task to the `holder`, which has the lease's names.
  v1::Lease StartTask(size_t place, v1::TaskRecord::Lease holder, Moment moment);
  // These take a leased task. The last three end its lease, and FinishTask may end others.
  void AddBlob(size_t place, const std::string& hash);
  void SetCheckpoint(size_t place, const std::string& hash);
  void FinishTask(size_t place, const v1::TaskResult& result, Moment moment);
  void RequeueTask(size_t place, double now);
  // False if that was once too often, so that the task has failed.
  bool RetryCrashedTask(size_t place, const std::string& crash, Moment moment);

  // Acts on deadlines, and says whether there was one.
  bool Tick(Moment moment);
  // For a job whose queued tasks no worker can take. One with a time limit mixes what this
  // iteration has trained, if anything, and says so by its result.
  bool SetQueueAside(const std::string& reason, Moment moment);
  // Its unfinished tasks and their checkpoints stay, for Resume.
  void End(v1::JobStatus::State state, std::string reason, double now);
  // For a job that has ended. After an error it is unchanged.
  absl::Status Resume(const v1::ResumeJobRequest& request, Moment moment);

 private:
  Job(v1::JobRecord record, Search search);

  double Allowance(size_t place, double elapsed, int slots) const;
  // Lets this iteration's training go on until `target`, as far as the deadlines allow.
  void Postpone(double target, double now);
  void PlanDeadlines(int slots);
  void AimIteration(double now);
  void ListTasks(v1::JobRecord::Phase phase, const std::vector<PlannedTask>& tasks);
  void BeginIteration(Moment moment);
  void BeginMixing(Moment moment);
  void AfterIteration(Moment moment);
  void SkipLateRefits(double now);
  void EndOnTime(double now);
  absl::Status ExtendLimits(const v1::ResumeJobRequest& request, double elapsed);

  v1::JobRecord record_;
  Search search_;
  TaskList tasks_;
  JobClock clock_;
  uint64_t table_bytes_;
  std::optional<Deadlines> deadlines_;

  std::optional<v1::DatasetHeader> unsaved_header_;
  bool tasks_are_new_ = false;  // If so the search is saved too, and none of them is done.
  size_t saved_reports_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_JOB_H_
