// How a job waits for its user's code, and goes on with the answers.

#include "base/status.h"
#include "server/coordinator/job.h"

namespace accrete {

v1::JobStatus::Question Job::question() const {
  if (record_.phase() == v1::JobRecord::AWAITING_BUILDERS) return v1::JobStatus::BUILDERS;
  return search_.NeedsUserScores() ? v1::JobStatus::SCORES : v1::JobStatus::NONE;
}

void Job::AskForBuilders() {
  record_.set_phase(v1::JobRecord::AWAITING_BUILDERS);
  record_.set_iteration_tasks(1);
  ListTasks({});
}

void Job::TakeBuilders(const std::vector<v1::Builder>& builders, Moment moment) {
  constexpr const char* kNoBuilders = "its generator proposed nothing";
  record_.set_phase(v1::JobRecord::TRAINING);
  const bool has_members = search_.reports().empty() && !search_.spec().foreign_members().empty();
  if (!builders.empty() || has_members) return BeginIteration(moment, builders);
  if (search_.incumbent() == nullptr) return End(v1::JobStatus::FAILED, kNoBuilders, moment.now);
  Close(kNoBuilders, moment.now);
}

absl::Status Job::TakeScores(const v1::UserAnswer& answer, Moment moment) {
  RETURN_IF_ERROR(search_.RecordUserScores(answer.evaluations()));
  AfterIteration(moment);
  return absl::OkStatus();
}

}  // namespace accrete
