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
  // Whether it has had a task since it was submitted or resumed.
  bool has_started() const { return record_.status().state() != v1::JobStatus::QUEUED; }
  bool ended() const { return !record_.status().reason().empty(); }
  const Search& search() const { return search_; }
  const TaskList& tasks() const { return tasks_; }
  std::optional<double> time_limit() const;
  // Of each task's memory, the part that a worker's slots share.
  uint64_t table_bytes() const { return table_bytes_; }
  v1::JobStatus Status(double now) const;

  // For a queued task whose group has no servers. With servers, it gets a row for each replica.
  void SetGroup(size_t place, const v1::TaskRecord::Group& group);
  // Ends the leases of an unfinished task, leaves it one queued row and takes its servers away.
  void Disband(size_t place, double now);
  // Whether a leased task has taken so much longer than its like that another start would pay.
  bool IsStraggling(size_t place, double now) const;
  // Queues a copy of it, for any other worker.
  void StartAgain(size_t place, double now);

  // Gives a queued task to the `holder`, which has the lease's names.
  v1::Lease StartTask(size_t place, v1::TaskRecord::Lease holder, Moment moment);
  // These take a leased task. The last three end its lease, and may end others.
  void AddBlob(size_t place, const std::string& hash);
  void SetCheckpoint(size_t place, const std::string& hash);
  void FinishTask(size_t place, const v1::TaskResult& result, Moment moment);
  void RequeueTask(size_t place, double now);
  // False if that was once too often, so that the task has failed.
  bool RetryCrashedTask(size_t place, const std::string& crash, Moment moment);

  // What it waits for from the user's code. It then has no task, so its clock stands still.
  v1::JobStatus::Question question() const;
  // These answer that. The builders are resolved. After an error the job is unchanged.
  void TakeBuilders(const std::vector<v1::Builder>& builders, Moment moment);
  absl::Status TakeScores(const v1::UserAnswer& answer, Moment moment);

  // Acts on deadlines, and says whether there was one.
  bool Tick(Moment moment);
  // For a job whose queued tasks no worker can take. One with a time limit mixes what it has
  // trained since its last iteration, if anything, and says so by its result.
  bool SetQueueAside(const std::string& reason, Moment moment);
  // Its unfinished tasks and their checkpoints stay, for Resume.
  void End(v1::JobStatus::State state, std::string reason, double now);
  // For a job that has ended. After an error it is unchanged.
  absl::Status Resume(const v1::ResumeJobRequest& request, Moment moment);

 private:
  Job(v1::JobRecord record, Search search);

  double Allowance(size_t place, double elapsed, int slots) const;
  // The seconds that each task is expected to need yet, on one slot. The leased ones come first.
  std::vector<double> RemainingLengths(double elapsed) const;
  // Lets the present training go on until `target`, as far as the deadlines allow.
  void Postpone(double target, double now);
  void PlanDeadlines(int slots);
  void AimTraining(double now);
  // The seconds that the deadlines leave for training, beyond the present tasks.
  double FreeSeconds(Moment moment) const;

  // Also has the search saved, with all results so far.
  void ListTasks(const std::vector<PlannedTask>& tasks);
  // Or asks for its builders, if it needs the user's and has no answer.
  void BeginIteration(Moment moment, const std::optional<std::vector<v1::Builder>>& given = {});
  void AskForBuilders();
  // As many as the lookahead and the limits allow.
  void BeginIterations(Moment moment);
  // Gives every unfinished training task this failure.
  void GiveUpTraining(const std::string& failure, Moment moment);
  void MixWhatIsReady(Moment moment);
  void AfterIteration(Moment moment);
  void Close(const std::string& reason, double now);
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
  bool must_save_search_ = false;
  size_t saved_reports_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_JOB_H_
