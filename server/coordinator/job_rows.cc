// A job's way into and out of the store.

#include <algorithm>
#include <utility>

#include "server/coordinator/job.h"

namespace accrete {

Job Job::Start(v1::JobRecord record, v1::JobSpec spec, v1::DatasetHeader header,
               std::string dataset, int slots) {
  record.mutable_status()->set_label(JoinHeads(header.heads()).name());
  Job job(std::move(record), Search(std::move(spec), ShapeOf(header), std::move(dataset)));
  job.unsaved_header_ = std::move(header);
  job.record_.set_mixing_seconds(job.search_.MostMixingSeconds());
  job.PlanDeadlines(slots);
  job.BeginIteration({.slots = slots});
  job.BeginIterations({.slots = slots});
  return job;
}

Job Job::Restore(JobRows rows, double now) {
  Job job(std::move(rows.job),
          Search::Restore(*rows.search, ShapeOf(*rows.header), std::move(rows.reports)));
  job.saved_reports_ = job.search_.reports().size();
  job.PlanDeadlines(job.record_.slots());
  for (const auto& [place, task] : rows.tasks) {
    if (task.state() == v1::TaskRecord::DONE)
      job.search_.Record(task.task(), task.result(), task.seconds());
  }
  job.tasks_ = TaskList(std::move(rows.tasks));
  if (!job.tasks_.leased().empty()) job.clock_.Run(now, /*alone=*/false);
  return job;
}

JobRows Job::TakeChanges(double now) {
  if (tasks_.leased().empty()) clock_.Pause(now);
  JobRows rows{.job = record_, .header = std::exchange(unsaved_header_, std::nullopt)};
  tasks_.TakeChanges(rows);
  *rows.job.mutable_status() = Status(now);
  if (std::exchange(must_save_search_, false)) rows.search = search_.Save();
  const auto unsaved = std::span(search_.reports()).subspan(saved_reports_);
  rows.reports.assign(unsaved.begin(), unsaved.end());
  saved_reports_ += unsaved.size();
  return rows;
}

v1::JobStatus Job::Status(double now) const {
  v1::JobStatus status = record_.status();
  status.set_has_model(search_.incumbent() != nullptr);
  if (status.has_model()) *status.mutable_evaluation() = search_.incumbent()->evaluation();
  status.set_iterations(static_cast<int>(search_.reports().size()));
  status.set_seconds(clock_.Elapsed(now));
  status.set_running_tasks(static_cast<int>(tasks_.leased().size()));
  status.set_queued_tasks(ended() ? 0 : static_cast<int>(tasks_.queued().size()));

  status.set_question(ended() ? v1::JobStatus::NONE : question());

  status.clear_time_limit();
  status.clear_iteration_limit();
  double progress = 0;
  if (deadlines_) {
    status.set_time_limit(deadlines_->limit());
    progress = status.seconds() / deadlines_->limit();
  }
  if (search_.spec().has_iterations()) {
    status.set_iteration_limit(search_.spec().iterations());
    const double left = static_cast<double>(tasks_.CountUnfinished()) / record_.iteration_tasks();
    const double done = status.iterations() + std::max(search_.CountOpenIterations() - left, 0.0);
    progress = std::max(progress, done / status.iteration_limit());
  }
  status.set_step_limit(search_.spec().max_steps());
  if (search_.spec().has_max_steps())
    progress = std::max(progress, search_.CountSteps() / search_.spec().max_steps());
  status.set_progress(ended() ? 1 : std::min(progress, 1.0));
  return status;
}

}  // namespace accrete
