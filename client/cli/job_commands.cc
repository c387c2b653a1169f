#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/status.h"
#include "client/cli/commands.h"
#include "client/cli/connect.h"
#include "client/cli/describe.h"
#include "client/cli/describe_cluster.h"
#include "client/cli/progress.h"
#include "client/cli/search_request.h"
#include "client/cli/terminal.h"
#include "ensemble/model/model_file.h"

namespace accrete::cli {
namespace {

template <typename Messages>
std::string ToJsonList(const Messages& messages) {
  return absl::StrCat(
      "[",
      absl::StrJoin(messages, ",", [](std::string* out, const auto& one) { *out += ToJson(one); }),
      "]");
}

struct Listing {
  std::vector<v1::JobStatus> jobs;  // Oldest first.
  bool has_more = false;
};

// The latest page and all unfinished jobs, or every page.
absl::StatusOr<Listing> FetchJobs(const Client& client, bool all) {
  Listing listing;
  v1::ListJobsRequest request;
  do {
    ASSIGN_OR_RETURN(const v1::ListJobsResponse page, client.ListJobs(request));
    listing.jobs.insert(listing.jobs.end(), page.jobs().begin(), page.jobs().end());
    request.set_page_token(page.next_page_token());
    request.set_unfinished_only(!all);
    listing.has_more |= !all && !page.next_page_token().empty();
  } while (!request.page_token().empty());
  std::ranges::reverse(listing.jobs);
  return listing;
}

absl::Status ShowCluster(const Client& client, const Flags& flags) {
  ASSIGN_OR_RETURN(const Listing listing, FetchJobs(client, flags.all));
  ASSIGN_OR_RETURN(const v1::ListWorkersResponse workers, client.ListWorkers());
  if (listing.has_more) Note("Older jobs that have ended are left out; --all lists them too.");
  if (flags.json) {
    return Print(absl::StrCat(R"({"jobs":)", ToJsonList(listing.jobs), R"(,"has_more":)",
                              listing.has_more ? "true" : "false", R"(,"workers":)",
                              ToJsonList(workers.workers()), R"(,"servers":)",
                              ToJsonList(workers.servers()), "}\n"));
  }
  if (listing.jobs.empty())
    Note("There are no jobs yet. Start one with: accrete submit train.csv --label COLUMN");
  return Print((listing.jobs.empty() ? "" : DescribeJobs(listing.jobs) + "\n") +
               DescribeWorkers(workers) + DescribeServers(workers));
}

}  // namespace

absl::Status Submit(const Flags& flags) {
  const double start = SteadySeconds();
  ASSIGN_OR_RETURN(const Client client, Connect(flags));
  ASSIGN_OR_RETURN(const SearchRequest request, ReadSearchRequest(flags.search));
  ASSIGN_OR_RETURN(
      const std::string job,
      client.Submit(request.dataset, request.spec, {SteadySeconds() - start, flags.request_id}));
  return Print(job + "\n");
}

absl::Status Status(const Flags& flags) {
  ASSIGN_OR_RETURN(const Client client, Connect(flags));
  if (flags.job.empty()) return ShowCluster(client, flags);
  ASSIGN_OR_RETURN(const v1::JobStatus status, client.Get(flags.job));
  ASSIGN_OR_RETURN(const std::vector<v1::IterationReport> reports, client.Reports(flags.job));
  if (flags.json)
    return Print(absl::StrCat(R"({"job":)", ToJson(status), R"(,"iterations":)",
                              ToJsonList(reports), "}\n"));
  std::string text = DescribeJobs({&status, 1});
  for (const v1::IterationReport& report : reports)
    absl::StrAppend(&text, "\n", DescribeIteration(report));
  return Print(text);
}

absl::Status Wait(const Flags& flags) {
  ASSIGN_OR_RETURN(const Client client, Connect(flags));
  ASSIGN_OR_RETURN(const v1::JobStatus status, Follow(client, flags.job, StorageTrouble::kWaitOut));
  if (!status.has_model())
    return absl::AbortedError("the job ended without a model: " + status.reason());
  if (status.state() == v1::JobStatus::FAILED)
    return absl::AbortedError("the job failed: " + status.reason());
  Note(absl::StrCat("The job ended because ", status.reason(), ".\nScore (± one standard error):\n",
                    DescribeScores(status.evaluation()), "Next, try:\n  ",
                    JobCommand("download", flags), " --out model.accrete"));
  return absl::OkStatus();
}

absl::Status Cancel(const Flags& flags) {
  ASSIGN_OR_RETURN(const Client client, Connect(flags));
  ASSIGN_OR_RETURN(const v1::JobStatus status, client.Cancel(flags.job));
  Note(absl::StrCat("The job ended because ", status.reason(), ". ",
                    status.has_model() ? "Its best model can be downloaded." : "It has no model."));
  return absl::OkStatus();
}

absl::Status Resume(const Flags& flags) {
  ASSIGN_OR_RETURN(const Client client, Connect(flags));
  v1::ResumeJobRequest request;
  request.set_id(flags.job);
  if (flags.search.time) request.set_time(*flags.search.time);
  if (flags.search.iterations) request.set_iterations(*flags.search.iterations);
  ASSIGN_OR_RETURN(const v1::JobStatus status, client.Resume(request));
  Note(absl::StrCat(DescribeJobs({&status, 1}), "Next, try:\n  ", JobCommand("wait", flags)));
  return absl::OkStatus();
}

absl::Status Delete(const Flags& flags) {
  ASSIGN_OR_RETURN(const Client client, Connect(flags));
  RETURN_IF_ERROR(client.Delete(flags.job));
  Note(absl::StrCat("Deleted job ", flags.job, "."));
  return absl::OkStatus();
}

absl::Status Download(const Flags& flags) {
  ASSIGN_OR_RETURN(const Client client, Connect(flags));
  RETURN_IF_ERROR(CheckOutput(flags.out, {ConnectionFileOf(flags)}));
  ASSIGN_OR_RETURN(const Blob model, client.Download(flags.job));
  ASSIGN_OR_RETURN(const ModelFile checked, UnpackModel(model));
  RETURN_IF_ERROR(WriteFile(flags.out, model.bytes()));
  Note(absl::StrCat(DescribeEnsemble(checked.manifest), "Saved ", flags.out, "."));
  return absl::OkStatus();
}

}  // namespace accrete::cli
