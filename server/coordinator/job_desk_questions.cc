// The calls by which a user's own code serves its job.

#include <set>

#include "base/status.h"
#include "base/text.h"
#include "proto/spec/resolve.h"
#include "server/coordinator/admission.h"
#include "server/coordinator/job_desk.h"

namespace accrete {

absl::StatusOr<Ledger::JobPointer> JobDesk::FindAsking(const v1::TokenInfo& caller,
                                                       const std::string& id,
                                                       v1::JobStatus::Question question,
                                                       std::optional<int> iteration) {
  RETURN_IF_ERROR(ReadOwnJob(caller, id).status());
  Ledger::JobPointer job = ledger_.FindUnfinished(id);
  if (job != nullptr && question != v1::JobStatus::NONE && job->question() == question &&
      (!iteration || *iteration == std::ssize(job->search().reports()))) {
    return job;
  }
  return absl::FailedPreconditionError(absl::StrCat("job ", id, " does not have that question"));
}

absl::StatusOr<v1::Entries> JobDesk::ListEntries(const v1::TokenInfo& caller,
                                                 const std::string& id) {
  const Ledger::Lock lock = ledger_.TakeLock();
  ASSIGN_OR_RETURN(const Ledger::JobPointer job, FindAsking(caller, id, v1::JobStatus::SCORES));
  return job->search().ListEntries();
}

// They are checked as a recipe would be, which takes long enough to do without the lock.
absl::StatusOr<std::vector<v1::Builder>> JobDesk::CheckBuilders(const v1::TokenInfo& caller,
                                                                const v1::UserAnswer& answer) {
  Ledger::Lock lock = ledger_.TakeLock();
  ASSIGN_OR_RETURN(const Ledger::JobPointer job,
                   FindAsking(caller, answer.id(), answer.question(), answer.iteration()));
  v1::JobSpec spec = job->search().spec();
  const std::string owner = job->owner();
  const std::string dataset = job->search().dataset();
  lock.unlock();

  *spec.mutable_recipe() = answer.builders();
  for (v1::Builder& builder : *spec.mutable_recipe()) builder.clear_first_iteration();
  ASSIGN_OR_RETURN(spec, ResolveSpec(std::move(spec)));
  ASSIGN_OR_RETURN(const v1::DatasetHeader header, datasets_.ReadHeader(owner, dataset));
  RETURN_IF_ERROR(CheckAdmissible(spec, header));
  std::set<std::string> names;
  for (const v1::Builder& builder : spec.recipe()) {
    if (!names.insert(builder.name()).second)
      return BadInput("two builders are named ", Quote(builder.name()), "; rename one");
  }
  return std::vector(spec.recipe().begin(), spec.recipe().end());
}

absl::StatusOr<v1::JobStatus> JobDesk::Answer(const v1::TokenInfo& caller,
                                              const v1::UserAnswer& answer) {
  RETURN_IF_ERROR(CheckSize(answer));
  std::vector<v1::Builder> builders;
  if (answer.question() == v1::JobStatus::BUILDERS) {
    ASSIGN_OR_RETURN(builders, At("the generator's builders", CheckBuilders(caller, answer)));
  }
  const Ledger::Lock lock = ledger_.TakeLock();
  ASSIGN_OR_RETURN(const Ledger::JobPointer job,
                   FindAsking(caller, answer.id(), answer.question(), answer.iteration()));
  if (answer.question() == v1::JobStatus::BUILDERS) {
    job->TakeBuilders(builders, ledger_.Now(*job));
  } else {
    RETURN_IF_ERROR(job->TakeScores(answer, ledger_.Now(*job)));
  }
  RETURN_IF_ERROR(ledger_.Commit(job));
  return ledger_.Refresh(job->Status(options_.clock()));
}

}  // namespace accrete
