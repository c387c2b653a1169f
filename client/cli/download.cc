#include "client/cli/download.h"

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include "base/status.h"
#include "client/cli/terminal.h"
#include "ensemble/review/review_task.h"
#include "ensemble/search/bounds.h"

namespace accrete::cli {
namespace {

absl::StatusOr<DownloadedModel> AddReview(ModelFile file, v1::Task task, const BlobFetcher& fetch,
                                          double seconds) {
  const v1::CandidateReport& winner = *Winner(*file.manifest.iterations().rbegin());
  if (winner.name() != task.review().ensemble().name())
    return absl::AbortedError("the job has gone on since");
  task.mutable_review()->set_seconds(seconds);
  ASSIGN_OR_RETURN(const Blob packed, fetch(task.dataset()));
  ASSIGN_OR_RETURN(const Dataset dataset, UnpackDataset(packed));
  ASSIGN_OR_RETURN(*file.manifest.mutable_review(), RunReview(task.review(), dataset, fetch));

  uint64_t bytes = 0;
  for (const Blob& section : Joined<Blob>(file.folds, file.earlier_models))
    bytes += 2 * sizeof(uint64_t) + section.size();  // Each has its length and some padding.
  TrimManifest(file.manifest, bytes);
  return DownloadedModel{PackModel(file), file.manifest};
}

}  // namespace

absl::StatusOr<DownloadedModel> DownloadModel(const Client& client, const std::string& job,
                                              const BlobFetcher& fetch,
                                              std::optional<double> seconds) {
  ASSIGN_OR_RETURN(const Blob bytes, client.Download(job));
  ASSIGN_OR_RETURN(const ModelFile file, UnpackModel(bytes));
  if (file.manifest.has_review() || !seconds) return DownloadedModel{bytes, file.manifest};
  const absl::StatusOr<v1::Task> task = client.GetReviewTask(job);
  absl::StatusOr<DownloadedModel> reviewed;
  try {
    reviewed = task.ok() ? AddReview(file, *task, fetch, *seconds) : task.status();
  } catch (const std::bad_alloc&) {
    reviewed =
        absl::ResourceExhaustedError("the job's table does not fit into this machine's memory");
  }
  if (reviewed.ok()) return reviewed;
  Note(absl::StrCat(
      "The model has no importances or plots of its own: ", reviewed.status().message(), "."));
  return DownloadedModel{bytes, file.manifest};
}

}  // namespace accrete::cli
