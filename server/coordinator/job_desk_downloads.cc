// The calls that hand out a job's model and blobs.

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "ensemble/model/model_file.h"
#include "server/coordinator/job_desk.h"

namespace accrete {

absl::StatusOr<Ledger::JobPointer> JobDesk::OpenWithModel(const v1::TokenInfo& caller,
                                                          const std::string& id) {
  ASSIGN_OR_RETURN(const v1::JobRecord record, ReadOwnJob(caller, id));
  if (record.status().has_model()) return ledger_.Open(id);
  const std::string& reason = record.status().reason();
  return absl::FailedPreconditionError(
      absl::StrCat("job ", id, " has no model",
                   reason.empty() ? " yet; `accrete wait` waits for it" : ": " + reason));
}

absl::StatusOr<JobDesk::Model> JobDesk::OpenModel(const v1::TokenInfo& caller,
                                                  const std::string& id) {
  const Ledger::Lock lock = ledger_.TakeLock();
  ASSIGN_OR_RETURN(const Ledger::JobPointer job, OpenWithModel(caller, id));
  const v1::Manifest manifest = job->search().Manifest();
  Hasher version;
  version.Add(manifest.SerializeAsString());
  std::vector<Source> folds;
  for (const std::string& hash : job->search().ModelBlobs()) {
    ASSIGN_OR_RETURN(folds.emplace_back(), store_.blobs().Read(hash));
    version.Add(hash);
  }
  return Model{StreamModel(manifest, std::move(folds)), version.Finish()};
}

absl::StatusOr<v1::Task> JobDesk::PlanReview(const v1::TokenInfo& caller, const std::string& id) {
  const Ledger::Lock lock = ledger_.TakeLock();
  ASSIGN_OR_RETURN(const Ledger::JobPointer job, OpenWithModel(caller, id));
  if (job->ended()) return job->search().PlanReview();
  return absl::FailedPreconditionError(
      absl::StrCat("job ", id, " has not ended; `accrete wait` waits for it"));
}

absl::StatusOr<std::vector<std::string>> JobDesk::ListOfferedHashes(const v1::TokenInfo& caller,
                                                                    const std::string& id) {
  RETURN_IF_ERROR(ReadOwnJob(caller, id).status());
  ASSIGN_OR_RETURN(const Ledger::JobPointer job, ledger_.Open(id));
  const Search& search = job->search();
  std::vector<std::string> hashes;
  const auto offer = [&](const auto& more) {
    hashes.insert(hashes.end(), more.begin(), more.end());
  };
  if (!job->ended() && job->question() == v1::JobStatus::SCORES) {
    const v1::Entries list = search.ListEntries();
    for (const v1::Entries::Entry& entry : list.entries()) offer(entry.logits());
    hashes.push_back(list.dataset());
  } else if (job->ended() && search.incumbent() != nullptr && !search.is_reviewed()) {
    const v1::Task task = search.PlanReview();
    offer(task.review().logits());
    offer(task.review().models());
    hashes.push_back(task.dataset());
  }
  return hashes;
}

absl::StatusOr<Source> JobDesk::OpenBlob(const v1::TokenInfo& caller,
                                         const v1::DownloadBlobRequest& request) {
  const Ledger::Lock lock = ledger_.TakeLock();
  ASSIGN_OR_RETURN(const std::vector<std::string> hashes, ListOfferedHashes(caller, request.id()));
  if (std::ranges::count(hashes, request.hash()) > 0) return store_.blobs().Read(request.hash());
  return absl::FailedPreconditionError("the job has no entries or review that need that blob");
}

}  // namespace accrete
