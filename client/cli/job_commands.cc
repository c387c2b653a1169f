#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/files.h"
#include "base/status.h"
#include "client/cli/commands.h"
#include "client/cli/connect.h"
#include "client/cli/describe.h"
#include "client/cli/describe_cluster.h"
#include "client/cli/download.h"
#include "client/cli/interrupt.h"
#include "client/cli/overview.h"
#include "client/cli/progress.h"
#include "client/cli/recorder.h"
#include "client/cli/search_request.h"
#include "client/cli/terminal.h"
#include "client/cli/watch.h"

namespace accrete::cli {
namespace {

absl::Status ShowCluster(const Client& client, const Flags& flags) {
  ASSIGN_OR_RETURN(const Overview overview, FetchOverview(client, flags.all));
  if (overview.has_more) Note("Older jobs that have ended are left out; --all lists them too.");
  if (flags.json) return Print(OverviewToJson(overview));
  if (overview.jobs.empty())
    Note("There are no jobs yet. Start one with: accrete submit train.csv --label COLUMN");
  return Print(DescribeOverview(overview));
}

absl::StatusOr<v1::JobStatus> FollowAndRecord(const Client& client, const Flags& flags) {
  RETURN_IF_ERROR(Recorder::Check(flags.record, flags.job, {ConnectionFileOf(flags)}));
  // A mistyped id should not claim a folder. The wait itself outlasts a coordinator that is away.
  if (WantsActivity(flags.record)) {
    const absl::Status found = client.Get(flags.job).status();
    if (!absl::IsUnavailable(found)) RETURN_IF_ERROR(found);
  }
  ASSIGN_OR_RETURN(Recorder recorder, Recorder::Open(flags.record, flags.job));
  // Ctrl-C leaves the trace so far.
  std::optional<Interrupt> interrupt;
  const std::stop_token stop =
      flags.record.trace.empty() ? std::stop_token() : interrupt.emplace().token();
  absl::StatusOr<v1::JobStatus> status =
      Follow(client, flags.job, StorageTrouble::kWaitOut, recorder, stop);
  if (status.ok() || stop.stop_requested()) RETURN_IF_ERROR(recorder.Finish());
  return status;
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
  if (flags.watch) return Watch(client.channel(), flags);
  if (flags.job.empty()) return ShowCluster(client, flags);
  ASSIGN_OR_RETURN(const v1::JobStatus status, client.Get(flags.job));
  ASSIGN_OR_RETURN(const std::vector<v1::IterationReport> reports, client.Reports(flags.job));
  if (flags.json) return Print(JobToJson(status, reports));
  std::string text = DescribeJobs({&status, 1});
  for (const v1::IterationReport& report : reports)
    absl::StrAppend(&text, "\n", DescribeIteration(report));
  return Print(text);
}

absl::Status Wait(const Flags& flags) {
  ASSIGN_OR_RETURN(const Client client, Connect(flags));
  ASSIGN_OR_RETURN(const v1::JobStatus status, FollowAndRecord(client, flags));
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
  if (flags.max_steps) request.set_max_steps(*flags.max_steps);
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
  const auto fetch = [&](const std::string& hash) { return client.DownloadBlob(flags.job, hash); };
  ASSIGN_OR_RETURN(const DownloadedModel model,
                   DownloadModel(client, flags.job, fetch, /*seconds=*/0));
  RETURN_IF_ERROR(WriteFile(flags.out, model.bytes.bytes()));
  Note(absl::StrCat(DescribeEnsemble(model.manifest), "Saved ", flags.out, "."));
  return absl::OkStatus();
}

}  // namespace accrete::cli
