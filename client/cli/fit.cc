#include <tbb/task_arena.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <memory>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/status.h"
#include "client/cli/commands.h"
#include "client/cli/describe.h"
#include "client/cli/download.h"
#include "client/cli/fit_state.h"
#include "client/cli/held_out_file.h"
#include "client/cli/interrupt.h"
#include "client/cli/local_servers.h"
#include "client/cli/progress.h"
#include "client/cli/python_commands.h"
#include "client/cli/recorder.h"
#include "client/cli/relay.h"
#include "client/cli/search_request.h"
#include "client/cli/terminal.h"
#include "client/cpp/client.h"
#include "server/server.h"
#include "worker/resources.h"
#include "worker/worker.h"

namespace accrete::cli {
namespace {

// Returns the name under which the model was saved.
absl::StatusOr<std::string> Save(const Blob& model, const std::string& out) {
  if (!out.empty()) {
    RETURN_IF_ERROR(WriteFile(out, model.bytes()));
    return out;
  }
  for (int number = 1;; ++number) {
    const std::string name =
        number == 1 ? "model.accrete" : absl::StrCat("model-", number, ".accrete");
    const absl::Status saved = WriteFile(name, model.bytes(), {.replace = false});
    if (saved.ok()) return name;
    if (!absl::IsAlreadyExists(saved)) return saved;
  }
}

// Either the user or the time limit is waiting. A job that is well past that has already waited for
// its review in vain.
std::optional<double> LateReviewSeconds(const v1::JobStatus& status) {
  constexpr double kSeconds = 0.25;
  const bool is_overdue =
      status.has_time_limit() && status.seconds() > status.time_limit() + kSeconds;
  return is_overdue ? std::nullopt : std::optional(kSeconds);
}

constexpr const char* kUser = "fit";

// One run of `fit`, with its own coordinator.
struct Fitting {
  const Flags& flags;
  Server& server;
  LocalServers& parameter_servers;
  Client client;
  std::optional<v1::JobStatus> earlier;
  double start = 0;
  bool is_for_python = false;
  std::optional<HeldOutFile> held_out;
};

absl::Status CheckOutputs(const Flags& flags, const std::vector<std::string>& inputs) {
  RETURN_IF_ERROR(flags.out.empty() ? CheckWritable("./.accrete") : CheckOutput(flags.out, inputs));
  if (flags.held_out.empty()) return absl::OkStatus();
  const auto resolved = [](const std::string& path) {
    std::error_code unreadable;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, unreadable),
                                             unreadable);
  };
  if (flags.held_out.ends_with(".accrete") ||
      (!flags.out.empty() && resolved(flags.held_out) == resolved(flags.out)))
    return BadInput("--held-out would take the place of a model; name a file like held_out.csv");
  return CheckOutput(flags.held_out, inputs, "--held-out");
}

absl::Status CheckRecording(const Fitting& fitting, const std::vector<std::string>& inputs) {
  const Flags& flags = fitting.flags;
  return Recorder::Check(flags.record, fitting.earlier ? fitting.earlier->id() : "", inputs,
                         {flags.out, flags.held_out, flags.state});
}

absl::StatusOr<std::string> StartJob(Fitting& fitting) {
  const Flags& flags = fitting.flags;
  const std::string& folder = flags.state;
  ASSIGN_OR_RETURN(SearchRequest request, ReadSearchRequest(flags.search, {!flags.held_out.empty(),
                                                                           fitting.is_for_python}));
  // The user's own code does not count against the time limit.
  const double before_members = SteadySeconds();
  RETURN_IF_ERROR(TrainForeignMembers(request));
  fitting.start += SteadySeconds() - before_members;
  RETURN_IF_ERROR(CheckOutputs(flags, request.other_files));
  RETURN_IF_ERROR(CheckRecording(fitting, request.other_files));
  if (!flags.held_out.empty())
    fitting.held_out = {flags.held_out, request.input_rows, request.rows};
  RETURN_IF_ERROR(fitting.parameter_servers.Start(request.spec, fitting.server));
  if (fitting.earlier) {
    RETURN_IF_ERROR(MendTable(fitting.server.coordinator().store(), request.dataset));
    RETURN_IF_ERROR(PickUp(fitting.client, *fitting.earlier, request, folder));
    return fitting.earlier->id();
  }
  const std::string name = folder.empty() ? "" : NameSearch(request);
  ASSIGN_OR_RETURN(const std::string dataset, fitting.server.coordinator().datasets().Add(
                                                  kUser, PackDataset(request.dataset)));
  const double set_aside = fitting.held_out ? fitting.held_out->Seconds(request.dataset) : 0;
  return fitting.client.Submit(dataset, request.spec,
                               {SteadySeconds() - fitting.start + set_aside, name});
}

absl::StatusOr<v1::JobStatus> AwaitEnd(const Fitting& fitting, const std::string& job,
                                       Recorder& recorder) {
  if (!fitting.is_for_python) return Follow(fitting.client, job, StorageTrouble::kFail, recorder);
  ASSIGN_OR_RETURN(const std::optional<v1::JobStatus> status, Relay(fitting.client, job).Follow());
  if (status) return *status;
  return fitting.client.Cancel(job);
}

absl::Status SaveResults(const Fitting& fitting, const v1::JobStatus& status) {
  const Flags& flags = fitting.flags;
  const Client& client = fitting.client;
  const std::string& job = status.id();
  const bool cancelled = status.state() == v1::JobStatus::CANCELLED;
  if (status.state() != v1::JobStatus::FINISHED && !flags.state.empty()) {
    Note(absl::StrCat("The same command picks the search up again. To start over, delete ",
                      flags.state, "."));
  }
  if (!status.has_model() || status.state() == v1::JobStatus::FAILED) {
    return absl::AbortedError(
        cancelled ? "interrupted before the first iteration ended, so there is no model"
                  : status.reason());
  }
  const BlobFetcher fetch =
      [&blobs = fitting.server.coordinator().store().blobs()](const std::string& hash) {
        return blobs.ReadIfWithin(hash, SIZE_MAX);
      };
  ASSIGN_OR_RETURN(const DownloadedModel model,
                   DownloadModel(client, job, fetch, LateReviewSeconds(status)));
  ASSIGN_OR_RETURN(const std::string name, Save(model.bytes, flags.out));
  if (fitting.is_for_python) return absl::OkStatus();
  Note(absl::StrCat("The search ended because ", status.reason(), ".\n\n",
                    DescribeEnsemble(model.manifest), "\nSaved ", name,
                    ". Next, try:\n  accrete predict ", ShellWord(name),
                    " NEW_ROWS.csv --out predictions.csv\n  accrete report ", ShellWord(name),
                    " --out report.html"));
  if (!fitting.held_out) return absl::OkStatus();
  ASSIGN_OR_RETURN(const v1::Task review, client.GetReviewTask(job));
  return fitting.held_out->Write(review, fetch, JoinHeads(model.manifest.heads()));
}

absl::Status RunJob(Fitting& fitting, int threads) {
  ASSIGN_OR_RETURN(const std::string job,
                   tbb::task_arena(threads).execute([&] { return StartJob(fitting); }));
  ASSIGN_OR_RETURN(Recorder recorder, Recorder::Open(fitting.flags.record, job));
  const Interrupt interrupt;
  // If the cancel fails, so does the wait, which reports it.
  const std::stop_callback cancel(interrupt.token(),
                                  [&] { fitting.client.Cancel(job).IgnoreError(); });
  ASSIGN_OR_RETURN(const v1::JobStatus status, AwaitEnd(fitting, job, recorder));
  absl::Status outcome = SaveResults(fitting, status);
  outcome.Update(recorder.Finish());
  return outcome;
}

absl::Status FitHere(const Flags& flags, bool is_for_python) {
  const double start = SteadySeconds();
  // The model matters more than its progress lines, whose reader may go away.
  std::signal(SIGPIPE, SIG_IGN);
  std::vector<std::string> inputs = flags.search.tables;
  inputs.insert(inputs.end(),
                {flags.search.spec.value_or(""), flags.search.validation.value_or(""),
                 flags.search.like.value_or(""), flags.search.featurizer.value_or("")});
  RETURN_IF_ERROR(CheckOutputs(flags, inputs));
  ASSIGN_OR_RETURN(State state, OpenFitState(flags.state, WantsActivity(flags.record)));
  ASSIGN_OR_RETURN(const std::unique_ptr<Server> server, Server::InProcess(std::move(state)));
  LocalServers parameter_servers;
  Fitting fitting{
      flags, *server, parameter_servers, Client(server->Connect(kUser, v1::TokenInfo::USER)),
      {},    start,   is_for_python};
  ASSIGN_OR_RETURN(fitting.earlier, PauseEarlierJob(fitting.client));
  RETURN_IF_ERROR(CheckRecording(fitting, inputs));
  const int threads = flags.threads.value_or(AvailableResources().cores);
  accrete::Worker::Options options{.slots = threads};
  options.dialer = [&](const std::string& address) { return parameter_servers.Dial(address); };
  if (flags.state.empty()) {
    options.shortcut = [&blobs = server->coordinator().store().blobs()](const std::string& hash) {
      return blobs.Peek(hash, 0, SIZE_MAX);
    };
  }
  accrete::Worker worker(server->Connect(kUser, v1::TokenInfo::WORKER), options);
  std::stop_source stop;
  // It fails only on a wrong token.
  const auto working =
      std::async(std::launch::async, [&] { worker.Run(stop.get_token()).IgnoreError(); });
  const absl::Cleanup stop_on_exception = [&] { stop.request_stop(); };
  absl::Status outcome = RunJob(fitting, threads);

  // XGBoost cannot be interrupted, and on a large table one call takes seconds. The user's time
  // limit should not wait for a task whose result nobody wants.
  stop.request_stop();
  if (working.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout)
    std::_Exit(Conclude(outcome));
  return outcome;
}

}  // namespace

absl::Status Fit(const Flags& flags) { return FitHere(flags, /*is_for_python=*/false); }
absl::Status FitForPython(const Flags& flags) { return FitHere(flags, /*is_for_python=*/true); }

}  // namespace accrete::cli
