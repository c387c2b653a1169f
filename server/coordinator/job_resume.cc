// How a job that has ended goes on.

#include <algorithm>
#include <utility>

#include "absl/time/time.h"
#include "base/status.h"
#include "proto/spec/resolve.h"
#include "server/coordinator/job.h"

namespace accrete {

absl::Status Job::Resume(const v1::ResumeJobRequest& request, Moment moment) {
  const double elapsed = clock_.Elapsed(moment.now);
  const bool has_budget = request.has_time() || request.has_iterations() || request.has_max_steps();
  if (request.has_max_steps() && search_.CountSteps() >= request.max_steps()) {
    return absl::FailedPreconditionError(
        absl::StrCat("job ", id(), " has taken that many steps already; give it more"));
  }
  if (has_budget && search_.CountOpenIterations() == 0 &&
      !HasBuilderFor(search_.spec(), static_cast<int>(search_.reports().size()))) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the pool of job ", id(), " has no builder for its next iteration; submit a new job"));
  }
  if (has_budget) {
    RETURN_IF_ERROR(ExtendLimits(request, elapsed));
  } else if (record_.status().state() == v1::JobStatus::FINISHED ||
             (tasks_.queued().empty() && question() == v1::JobStatus::NONE) ||
             (deadlines_ && elapsed >= deadlines_->limit())) {
    return absl::FailedPreconditionError(absl::StrCat(
        "job ", id(), " ended because ", record_.status().reason(), "; give it more with ",
        search_.spec().has_max_steps() ? "--max-steps, " : "", "--time or --iterations"));
  }
  constexpr int kRememberedRequests = 32;
  auto& requests = *record_.mutable_resume_requests();
  if (requests.size() == kRememberedRequests) requests.erase(requests.begin());
  if (!request.request_id().empty()) record_.add_resume_requests(request.request_id());
  record_.mutable_status()->set_state(v1::JobStatus::QUEUED);
  record_.mutable_status()->clear_reason();
  if (!has_budget) return absl::OkStatus();

  PlanDeadlines(moment.slots);
  if (search_.CountOpenIterations() == 0) {
    tasks_.Drop(std::vector(tasks_.queued()));  // Any that were to close the job.
    record_.set_phase(v1::JobRecord::TRAINING);
    BeginIteration(moment);
  } else {
    ListTasks({});  // The search has changed.
    AimTraining(moment.now);
  }
  BeginIterations(moment);
  MixWhatIsReady(moment);  // A replay may have nothing to train.
  return absl::OkStatus();
}

absl::Status Job::ExtendLimits(const v1::ResumeJobRequest& request, double elapsed) {
  v1::JobSpec spec = search_.spec();
  spec.clear_time();
  spec.clear_iterations();
  spec.clear_max_steps();
  if (request.has_max_steps()) spec.set_max_steps(request.max_steps());
  if (request.has_time()) {
    ASSIGN_OR_RETURN(const double more, ParseTime(request.time()));
    spec.set_time(
        absl::FormatDuration(absl::Ceil(absl::Seconds(elapsed + more), absl::Milliseconds(1))));
  }
  if (request.has_iterations()) {
    if (request.iterations() < 1) return BadInput("--iterations must be at least 1");
    spec.set_iterations(static_cast<int>(
        std::min<int64_t>(std::ssize(search_.reports()) + request.iterations(), INT32_MAX)));
  }
  RETURN_IF_ERROR(ResolveLimits(spec));
  search_.Extend(std::move(spec));
  return absl::OkStatus();
}

}  // namespace accrete
