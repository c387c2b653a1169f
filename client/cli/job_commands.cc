#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/status.h"
#include "client/cli/commands.h"
#include "client/cli/describe.h"
#include "client/cli/progress.h"
#include "client/cli/search_request.h"
#include "client/cli/terminal.h"
#include "client/cpp/client.h"
#include "ensemble/model/model_file.h"

namespace accrete::cli {
namespace {

absl::StatusOr<Client> Connect(const Flags& flags) {
  const char* variable = std::getenv("ACCRETE_CONNECT");
  const std::string file = flags.connect.empty() && variable != nullptr ? variable : flags.connect;
  if (file.empty()) {
    return BadInput(
        "name the coordinator with --connect STATE/client.json, or set ACCRETE_CONNECT to that "
        "file");
  }
  return Client::Connect(file);
}

template <typename Message>
std::string ToJsonList(const std::vector<Message>& messages) {
  return absl::StrCat(
      "[",
      absl::StrJoin(messages, ",",
                    [](std::string* out, const Message& one) { *out += ToJson(one); }),
      "]");
}

absl::Status ListJobs(Client& client, bool json) {
  ASSIGN_OR_RETURN(const std::vector<v1::JobStatus> jobs, client.List());
  if (json) return Print(ToJsonList(jobs) + "\n");
  if (jobs.empty())
    Note("There are no jobs yet. Start one with: accrete submit train.csv --label COLUMN");
  return Print(jobs.empty() ? "" : DescribeJobs(jobs));
}

}  // namespace

absl::Status Submit(const Flags& flags) {
  const double start = SteadySeconds();
  ASSIGN_OR_RETURN(Client client, Connect(flags));
  ASSIGN_OR_RETURN(const SearchRequest request, ReadSearchRequest(flags.search));
  ASSIGN_OR_RETURN(const std::string job,
                   client.Submit(request.dataset, request.spec, SteadySeconds() - start));
  return Print(job + "\n");
}

absl::Status Status(const Flags& flags) {
  ASSIGN_OR_RETURN(Client client, Connect(flags));
  if (flags.job.empty()) return ListJobs(client, flags.json);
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
  ASSIGN_OR_RETURN(Client client, Connect(flags));
  ASSIGN_OR_RETURN(const v1::JobStatus status, Follow(client, flags.job));
  if (!status.has_model())
    return absl::AbortedError("the job ended without a model: " + status.reason());
  Note(absl::StrCat(
      "The job ended because ", status.reason(), ".\nHeld-out score (± one standard error):\n",
      DescribeScores(status.evaluation()), "Next, try:\n  accrete download ", status.id(),
      flags.connect.empty() ? "" : " --connect " + ShellWord(flags.connect),
      " --out model.accrete"));
  return absl::OkStatus();
}

absl::Status Cancel(const Flags& flags) {
  ASSIGN_OR_RETURN(Client client, Connect(flags));
  ASSIGN_OR_RETURN(const v1::JobStatus status, client.Cancel(flags.job));
  Note(absl::StrCat("The job ended because ", status.reason(), ". ",
                    status.has_model() ? "Its best model can be downloaded." : "It has no model."));
  return absl::OkStatus();
}

absl::Status Download(const Flags& flags) {
  ASSIGN_OR_RETURN(Client client, Connect(flags));
  RETURN_IF_ERROR(CheckOutput(flags.out, {flags.connect}));
  ASSIGN_OR_RETURN(const Blob model, client.Download(flags.job));
  ASSIGN_OR_RETURN(const ModelFile checked, UnpackModel(model));
  RETURN_IF_ERROR(WriteFile(flags.out, model.bytes()));
  Note(absl::StrCat(DescribeEnsemble(checked.manifest), "Saved ", flags.out, "."));
  return absl::OkStatus();
}

}  // namespace accrete::cli
