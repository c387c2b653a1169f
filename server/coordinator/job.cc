// A job's way through its iterations.

#include "server/coordinator/job.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace accrete {
namespace {

constexpr const char* kOnTime = "it reached the time limit";

uint64_t EstimateMemory(const v1::Task& task, const TableShape& shape) {
  const double bytes = task.has_train() ? EstimateTrainingMemory(task.train().builder(), shape)
                                        : EstimateTableMemory(shape);
  return static_cast<uint64_t>(std::clamp(bytes, 0.0, 1e18));
}

bool IsTraining(const v1::TaskRecord& row) { return row.task().has_train(); }
bool IsReview(const v1::TaskRecord& row) { return row.task().has_review(); }

}  // namespace

Job::Job(v1::JobRecord record, Search search)
    : record_(std::move(record)),
      search_(std::move(search)),
      clock_(record_.status().seconds()),
      table_bytes_(EstimateMemory({}, search_.shape())) {}

void Job::FinishTask(size_t place, const v1::TaskResult& result, Moment moment) {
  const double whole = clock_.Elapsed(moment.now) - tasks_[place].lease().since();
  const double shared =
      result.train().shared_seconds() > 0 ? std::min(result.train().shared_seconds(), whole) : 0;
  Postpone(record_.iteration_target() + shared / moment.slots, moment.now);
  tasks_.Drop(tasks_.CopiesOf(place));
  v1::TaskRecord& finished = tasks_.Move(place, v1::TaskRecord::DONE);
  finished.set_seconds(finished.seconds() + whole - shared);
  *finished.mutable_result() = result;
  search_.Record(finished.task(), result, finished.seconds());
  if (record_.phase() == v1::JobRecord::CLOSING) return SkipLateRefits(moment.now);

  if (finished.task().has_mix()) {
    record_.set_mixing_seconds(std::max(0.8 * record_.mixing_seconds(), finished.seconds()));
    search_.NeedsUserScores() ? ListTasks({}) : AfterIteration(moment);
  } else if (!search_.WantsAllFolds(finished.task().train().subnetwork())) {
    tasks_.DropIf([&](const v1::TaskRecord& other) { return !search_.Wants(other.task()); });
  }
  MixWhatIsReady(moment);
}

bool Job::Tick(Moment moment) {
  if (tasks_.leased().empty() || !deadlines_) return false;
  // Running over a little is better than having no model, or than losing an iteration's work.
  const double grace = 0.35 + 0.005 * deadlines_->limit();
  const double elapsed = clock_.Elapsed(moment.now);
  const bool ends_training =
      record_.phase() != v1::JobRecord::CLOSING && elapsed >= deadlines_->TrainingCutoff() &&
      (search_.HasWholeSubnetwork() || elapsed >= deadlines_->TrainingCutoff() + grace) &&
      !tasks_.Select(IsTraining).empty();
  if (ends_training) GiveUpTraining("the time ran out before all its folds were trained", moment);
  const bool sums_up = record_.phase() == v1::JobRecord::MIXING || !tasks_.Select(IsReview).empty();
  const double overrun = search_.incumbent() == nullptr ? 2 * grace : sums_up ? grace : 0;
  if (!ended() && elapsed >= deadlines_->End() + overrun) EndOnTime(moment.now);
  return ends_training || ended();
}

bool Job::SetQueueAside(const std::string& reason, Moment moment) {
  if (!deadlines_ || record_.phase() == v1::JobRecord::MIXING || !tasks_.leased().empty())
    return false;
  if (record_.phase() == v1::JobRecord::CLOSING) {
    End(v1::JobStatus::FINISHED, record_.closing_reason(), moment.now);
    return true;
  }
  if (!search_.HasNewFold() || !search_.HasWholeSubnetwork()) return false;
  GiveUpTraining(reason, moment);
  return true;
}

void Job::ListTasks(const std::vector<PlannedTask>& tasks) {
  tasks_.RemoveFinished();
  must_save_search_ = true;
  for (const auto& [task, seconds] : tasks) {
    v1::TaskRecord row;
    *row.mutable_task() = task;
    row.set_expected_seconds(seconds);
    row.set_memory_bytes(EstimateMemory(task, search_.shape()));
    tasks_.Add(std::move(row));
  }
}

void Job::BeginIteration(Moment moment, const std::optional<std::vector<v1::Builder>>& given) {
  if (!given && search_.NeedsUserBuilders()) return AskForBuilders();
  // Over what the tasks that are already listed are expected to take.
  constexpr double kBacklogMargin = 1.5;
  const double elapsed = clock_.Elapsed(moment.now);
  std::optional<TimeBudget> budget;
  double backlog_share = 0;
  if (deadlines_) {
    const double free = FreeSeconds(moment);
    budget = {deadlines_->limit(), std::max(free, 1e-3), moment.slots};
    backlog_share = (deadlines_->TrainingTarget(elapsed) - elapsed - free) / deadlines_->limit();
  }
  const IterationPlan plan =
      search_.BeginIteration(budget, given.value_or(std::vector<v1::Builder>()));
  ListTasks(plan.tasks);
  record_.set_iteration_tasks(static_cast<int>(plan.tasks.size()) + 1);
  record_.set_time_share(plan.time_share + kBacklogMargin * backlog_share);
  AimTraining(moment.now);
  double needed = elapsed;
  for (const PlannedTask& planned : plan.tasks) needed += planned.seconds;
  record_.set_seconds_needed(needed);
}

void Job::BeginIterations(Moment moment) {
  // A shorter iteration would train nothing worth keeping.
  while (question() == v1::JobStatus::NONE && search_.MayBeginIteration() &&
         (!deadlines_ || FreeSeconds(moment) > deadlines_->limit() / 100)) {
    BeginIteration(moment);
  }
}

void Job::GiveUpTraining(const std::string& failure, Moment moment) {
  v1::TaskResult failed;
  failed.set_failure(failure);
  const std::vector<size_t> places = tasks_.Select(IsTraining);
  for (const size_t place : places) search_.Record(tasks_[place].task(), failed, 0);
  tasks_.Drop(places);
  ListTasks({});
  MixWhatIsReady(moment);
}

void Job::MixWhatIsReady(Moment moment) {
  while (record_.phase() == v1::JobRecord::TRAINING && search_.IsReadyToMix()) {
    if (std::optional<v1::Task> task = search_.BeginMixing()) {
      record_.set_phase(v1::JobRecord::MIXING);
      ListTasks({{*std::move(task)}});
    } else {
      AfterIteration(moment);
    }
  }
}

void Job::AfterIteration(Moment moment) {
  record_.set_phase(v1::JobRecord::TRAINING);
  const std::optional<std::string> reason = search_.ReasonToStop();
  if (reason) {
    search_.AbandonOpenIterations();
    tasks_.DropIf(IsTraining);
  }
  ListTasks({});
  PlanDeadlines(moment.slots);
  if (!reason) BeginIterations(moment);
  if (search_.CountOpenIterations() > 0 || question() != v1::JobStatus::NONE) return;

  const bool is_late = !reason || (deadlines_ && FreeSeconds(moment) <= deadlines_->limit() / 100);
  if (search_.incumbent() == nullptr)
    return is_late ? EndOnTime(moment.now) : End(v1::JobStatus::FAILED, *reason, moment.now);
  Close(is_late ? kOnTime : *reason, moment.now);
}

void Job::Close(const std::string& reason, double now) {
  record_.set_phase(v1::JobRecord::CLOSING);
  ListTasks(search_.BeginClosing());
  record_.set_closing_reason(reason);
  SkipLateRefits(now);
}

// A refit cannot be cut short, so one that would not end in time is left out.
void Job::SkipLateRefits(double now) {
  const std::vector<size_t> late = tasks_.Select([&](const v1::TaskRecord& row) {
    return deadlines_ && IsTraining(row) && row.state() == v1::TaskRecord::QUEUED &&
           !row.is_copy() && clock_.Elapsed(now) + row.expected_seconds() > deadlines_->End();
  });
  for (const size_t place : late) tasks_.Drop(tasks_.CopiesOf(place));
  tasks_.Drop(late);
  if (tasks_.CountUnfinished() == 0) End(v1::JobStatus::FINISHED, record_.closing_reason(), now);
}

void Job::EndOnTime(double now) {
  if (search_.incumbent() != nullptr) return End(v1::JobStatus::FINISHED, kOnTime, now);
  End(v1::JobStatus::FAILED,
      absl::StrCat("nothing could be trained in ", search_.spec().time(),
                   "; this table needs about --time ",
                   std::ceil(std::max(record_.seconds_needed(), 2 * deadlines_->limit())), "s"),
      now);
}

void Job::End(v1::JobStatus::State state, std::string reason, double now) {
  const auto has_begun = [](const v1::TaskRecord& row) {
    return !row.is_copy() && (row.has_lease() || row.has_group());
  };
  for (const size_t place : tasks_.Select(has_begun)) Disband(place, now);
  record_.mutable_status()->set_state(state);
  record_.mutable_status()->set_reason(std::move(reason));
}

}  // namespace accrete
