#include "absl/strings/str_cat.h"
#include "client/cli/usage.h"
#include "proto/spec/resolve.h"

namespace accrete::cli {
namespace {

CLI::Validator ToSeconds(double least) {
  const auto convert = [least](std::string& value) {
    const absl::StatusOr<double> seconds = ParseTime(value);
    if (!seconds.ok()) return std::string(seconds.status().message());
    value = std::to_string(*seconds);
    return *seconds < least ? absl::StrCat("it must be at least ", least, "s") : "";
  };
  return {convert, ""};
}

CLI::App& AddClientCommand(Usage& usage, CLI::App& group, const std::string& name,
                           const std::string& description, Command command) {
  CLI::App& added = usage.Add(group, name, description, command);
  added
      .add_option("--connect", usage.flags.connect,
                  "Your connection file, such as client.json; by default $ACCRETE_CONNECT")
      ->type_name("FILE");
  return added;
}

CLI::App& AddJobCommand(Usage& usage, const std::string& name, const std::string& description,
                        Command command) {
  CLI::App& added = AddClientCommand(usage, usage.app, name, description, command);
  added.add_option("JOB", usage.flags.job, "A job's id")->required();
  return added;
}

CLI::App& AddStateCommand(Usage& usage, const std::string& name, const std::string& description,
                          Command command) {
  CLI::App& added = usage.Add(usage.app, name, description, command);
  added
      .add_option("--state", usage.flags.state, "The folder for jobs, secrets and connection files")
      ->type_name("DIR")
      ->check(NotEmpty)
      ->required();
  return added;
}

CLI::App& AddMachineCommand(Usage& usage, const std::string& name, const std::string& description,
                            Command command) {
  CLI::App& added = usage.Add(usage.app, name, description, command);
  added.add_option("--connect", usage.flags.connect, "The coordinator's " + name + ".json")
      ->type_name("FILE")
      ->required();
  return added;
}

void AddListenFlag(CLI::App& command, std::string& address) {
  command.add_option("--listen", address, "Port 0 picks a free one")
      ->type_name("HOST:PORT")
      ->capture_default_str();
}

void AddAdvertiseFlag(CLI::App& command, Flags& flags) {
  command.add_option("--advertise", flags.advertise, "The address that others dial")
      ->type_name("HOST:PORT");
}

void AddCertificateFlags(CLI::App& command, Flags& flags) {
  const auto add_file = [&](const std::string& name, std::string& path, const std::string& help) {
    return command.add_option(name, path, help)->type_name("FILE")->check(NotEmpty);
  };
  CLI::Option* certificate = add_file("--certificate", flags.certificate.certificate,
                                      "Your own certificate and its chain, in PEM");
  certificate->needs(add_file("--key", flags.certificate.key, "Its key")->needs(certificate));
  add_file("--ca", flags.certificate.authority, "The root that issued it, unless it is self-signed")
      ->needs(certificate);
}

void AddIdentityFlags(CLI::App& command, Flags& flags) {
  AddAdvertiseFlag(command, flags);
  AddCertificateFlags(command, flags);
}

void AddServeCommand(Usage& usage) {
  ServeOptions& options = usage.flags.serve;
  CLI::App& serve =
      usage.Add(usage.app, "serve", "Answer requests for predictions over HTTP and gRPC", Serve);
  serve.add_option("MODEL", options.models, "Model files, which are read again when they change")
      ->required();
  AddListenFlag(serve, options.listen);
  serve
      .add_option("--token-file", options.token_file,
                  "Made if it is not there; by default ~/.local/state/accrete/serve.token")
      ->type_name("FILE")
      ->check(NotEmpty);
  AddCertificateFlags(serve, usage.flags);
  serve.add_flag("--insecure", options.insecure, "No token and no TLS, for use behind a gateway")
      ->excludes("--token-file", "--certificate");
  serve.add_option("--threads", usage.flags.threads, "By default one for each core")
      ->check(CLI::Range(1, kMostThreads));
  serve.add_option("--max-request", options.max_request_bytes, "The largest request, up to 500MB")
      ->type_name("SIZE")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
      ->check(CLI::Range(1, 500'000'000).description(""))
      ->default_str("8MB");
  serve.add_option("--max-rows", options.max_rows, "The most rows in a request")
      ->type_name("N")
      ->check(CLI::Range(1, 10'000'000).description(""))
      ->capture_default_str();
  serve.footer("It speaks the Open Inference Protocol: HTTP at --listen, gRPC on the next port.");
}

void AddLimitFlags(CLI::App& command, CoordinatorOptions& options) {
  const auto add_time = [&](const std::string& name, double& seconds, double least,
                            const std::string& help) {
    command.add_option(name, seconds, help)
        ->type_name("TIME")
        ->transform(ToSeconds(least))
        ->capture_default_str();
  };
  add_time("--lease", options.lease_seconds, 0.5, "How long a silent worker keeps its tasks");
  add_time("--checkpoint", options.checkpoint_seconds, 0.01,
           "How often a long task saves its state");
  const auto add_size = [&](const std::string& name, uint64_t& bytes, const std::string& help) {
    return command.add_option(name, bytes, help)
        ->type_name("SIZE")
        ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""));
  };
  add_size("--max-upload", options.max_upload_bytes, "The largest table, like 500MB")
      ->default_str("16GB");
  add_size("--max-activity", options.max_activity_bytes,
           "Memory for the curves and spans of recent tasks; 0 collects none")
      ->default_str("32MB");
  const auto add_count = [&](const std::string& name, size_t& count, const std::string& help) {
    command.add_option(name, count, help)
        ->type_name("N")
        ->check(CLI::Range(1, 1'000'000).description(""))
        ->capture_default_str();
  };
  add_count("--max-jobs", options.max_jobs, "Unfinished jobs for each user");
  add_count("--max-streams", options.max_streams, "Waits and transfers at once for each user");
}

void AddOperatorCommands(Usage& usage) {
  Flags& flags = usage.flags;
  CLI::App& coordinator = AddStateCommand(usage, "coordinator",
                                          "Run a coordinator for workers and clients", Coordinator);
  AddListenFlag(coordinator, flags.listen);
  AddIdentityFlags(coordinator, flags);
  coordinator.add_option("--metrics", flags.metrics, "Serve Prometheus metrics here")
      ->type_name("HOST:PORT");
  coordinator.add_option("--live", flags.live, "Serve a page here that shows jobs as they run")
      ->type_name("HOST:PORT");
  AddLimitFlags(coordinator, flags.coordinator);

  CLI::App& worker = AddMachineCommand(usage, "worker", "Train for a coordinator", Worker);
  worker.add_option("--slots", flags.threads, "Tasks at a time; by default one for each core")
      ->check(CLI::Range(1, kMostThreads));
  worker
      .add_option("--memory", flags.memory_bytes,
                  "For its tasks, like 8GB; by default all that it has")
      ->type_name("SIZE")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""));
  CLI::App& ps = AddMachineCommand(usage, "ps", "Serve the parameters of replicated nets", Ps);
  AddListenFlag(ps, flags.ps_listen);
  AddAdvertiseFlag(ps, flags);
  usage.Add(usage.app, "slot", "A worker's child process", Slot).group("");

  AddIdentityFlags(
      AddStateCommand(usage, "init", "Prepare a state folder and its connection files", Init),
      flags);
  AddStateCommand(usage, "backup", "Copy a state folder, also while it is in use", Backup)
      .add_option("--out", flags.out, "A new folder")
      ->type_name("DIR")
      ->check(NotEmpty)
      ->required();
}

void AddJobCommands(Usage& usage) {
  Flags& flags = usage.flags;
  CLI::App& submit = AddClientCommand(usage, usage.app, "submit",
                                      "Start a job on a coordinator and print its id", Submit);
  AddSearchFlags(submit, flags.search);
  submit.add_option("--request-id", flags.request_id, "Submits with the same one make one job")
      ->type_name("ID")
      ->check(NotEmpty);

  CLI::App& status = AddClientCommand(usage, usage.app, "status",
                                      "List jobs and workers, or show one job's reports", Status);
  status.add_option("JOB", flags.job, "A job's id");
  status.add_flag("--all", flags.all, "List ended jobs beyond the latest 100 too");
  status.add_flag("--json", flags.json, "Print JSON");
  status.add_flag("--watch", flags.watch, "Keep it up to date, until Ctrl-C or the end of JOB");

  CLI::App& wait =
      AddJobCommand(usage, "wait", "Follow a job until it ends; succeeds if it has a model", Wait);
  AddRecordFlags(wait, flags.record);
  AddJobCommand(usage, "cancel", "End a job, keeping its best model so far", Cancel);
  CLI::App& resume = AddJobCommand(usage, "resume", "Go on with a job that has ended", Resume);
  resume.add_option("--time", flags.search.time, "This much more time, like 90s or 10m");
  resume.add_option("--iterations", flags.search.iterations, "This many more iterations")
      ->type_name("N");
  resume.add_option("--max-steps", flags.max_steps, "A new step budget, the steps so far included")
      ->type_name("N");
  resume.footer("With none of these, a job uses what is left of its own limits.");
  AddJobCommand(usage, "delete", "Remove a job that has ended, with its model and table", Delete);
  AddJobCommand(usage, "download", "Save a job's best model so far", Download)
      .add_option("--out", flags.out, "Where to save it")
      ->type_name("MODEL")
      ->check(NotEmpty)
      ->required();
}

void AddTokenCommands(Usage& usage) {
  Flags& flags = usage.flags;
  CLI::App& token = usage.Add(usage.app, "token", "Create, list and revoke users' tokens", nullptr);
  token.require_subcommand(1);
  CLI::App& create =
      AddClientCommand(usage, token, "create",
                       "Write a connection file with a new token, and print its id", CreateToken);
  create.add_option("USER", flags.user, "Whose it is")->required();
  create.add_option("--role", flags.role, "What it may do")
      ->check(CLI::IsMember({"user", "admin", "worker", "ps", "monitor"}))
      ->capture_default_str();
  create.add_option("--out", flags.out, "By default USER.json")->type_name("FILE")->check(NotEmpty);
  AddClientCommand(usage, token, "list", "List the tokens' ids, users and roles", ListTokens)
      .add_flag("--json", flags.json, "Print JSON");
  AddClientCommand(usage, token, "revoke", "Revoke a token, or all of a user's", RevokeTokens)
      .add_option("NAME", flags.user, "A token's id, or a user")
      ->required();
}

}  // namespace

void AddClusterCommands(Usage& usage) {
  AddServeCommand(usage);
  AddJobCommands(usage);
  AddOperatorCommands(usage);
  AddTokenCommands(usage);
}

}  // namespace accrete::cli
