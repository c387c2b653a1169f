#include "client/cli/fit_state.h"

#include <cmath>
#include <filesystem>

#include "absl/strings/str_format.h"
#include "base/status.h"
#include "base/text.h"
#include "client/cli/terminal.h"
#include "proto/spec/resolve.h"

namespace accrete::cli {

absl::StatusOr<State> OpenFitState(const std::string& folder, bool keeps_activity) {
  CoordinatorOptions options{.checkpoint_seconds = folder.empty() ? 0.0 : 10.0};
  if (!keeps_activity) options.max_activity_bytes = 0;
  if (folder.empty()) return State::InMemory(options);
  if (std::error_code missing;
      std::filesystem::exists(std::filesystem::path(folder) / kIdentityFile, missing)) {
    return BadInput(folder, " is a coordinator's state folder; give fit one of its own");
  }
  return State::Open(folder, options);
}

absl::StatusOr<std::optional<v1::JobStatus>> PauseEarlierJob(const Client& client) {
  ASSIGN_OR_RETURN(const v1::ListJobsResponse listed, client.ListJobs());
  if (listed.jobs().empty()) return std::nullopt;
  return client.Cancel(listed.jobs(0).id());
}

std::string NameSearch(const SearchRequest& request) {
  v1::JobSpec spec = request.spec;
  spec.clear_time();
  spec.clear_iterations();
  spec.clear_max_steps();
  // The number of folds follows the time limit, and the first run's stands.
  Dataset dataset = request.dataset;
  dataset.split.Clear();
  dataset.folds = {};
  // They follow from the rest, and a folder from before they were measured must keep its name.
  for (v1::Column& column : *dataset.schema.mutable_columns()) column.clear_profile();
  dataset.featurizer_outline.Clear();
  for (auto& [builder, rows] : dataset.own_rows) rows.folds = {};
  return Hash(Fingerprint(spec) + Hash(PackDataset(dataset).bytes()));
}

absl::Status MendTable(Store& store, const Dataset& dataset) {
  const Blob packed = PackDataset(dataset);
  const std::string hash = Hash(packed.bytes());
  const BlobFolder::Hold hold = store.blobs().Keep(hash);
  store.Doubt(hash);  // With other folds than the job's, it is of no use.
  return store.blobs().IsIntact(hash) ? absl::OkStatus() : store.blobs().Put(hash, packed);
}

absl::Status PickUp(const Client& client, const v1::JobStatus& earlier,
                    const SearchRequest& request, const std::string& folder) {
  if (earlier.request_id() != NameSearch(request)) {
    return BadInput(folder,
                    " holds a search of another table or with other options; repeat its command, "
                    "or choose another folder for --state");
  }
  if (request.spec.has_iterations() && request.spec.iterations() < earlier.iterations()) {
    return BadInput("the search in ", folder, " has had ", Count(earlier.iterations(), "iteration"),
                    " already; ask for at least as many, or choose another folder for --state");
  }
  Note(absl::StrFormat("Picking up the search in %s, after %s and %.0fs.", folder,
                       Count(earlier.iterations(), "iteration"), earlier.seconds()));
  constexpr double kLeastSeconds = 0.01;
  const std::optional<double> time = TimeLimit(request.spec);
  v1::ResumeJobRequest resume;
  resume.set_id(earlier.id());
  if (std::abs(time.value_or(0) - earlier.time_limit()) > kLeastSeconds ||
      request.spec.iterations() != earlier.iteration_limit() ||
      request.spec.max_steps() != earlier.step_limit()) {
    if (request.spec.has_max_steps()) resume.set_max_steps(request.spec.max_steps());
    if (time) resume.set_time(absl::StrFormat("%.3fs", *time - earlier.seconds()));
    if (request.spec.has_iterations())
      resume.set_iterations(request.spec.iterations() - earlier.iterations());
  }
  const bool is_spent = (time && *time < earlier.seconds() + kLeastSeconds) ||
                        (resume.has_iterations() && resume.iterations() <= 0);
  absl::Status resumed =
      is_spent ? absl::FailedPreconditionError("") : client.Resume(resume).status();
  if (!absl::IsFailedPrecondition(resumed)) return resumed;
  Note("It has nothing left to do. A higher limit would take it further.");
  return absl::OkStatus();
}

}  // namespace accrete::cli
