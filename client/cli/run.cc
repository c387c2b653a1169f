#include <grpc/support/log.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <map>
#include <new>
#include <string>
#include <variant>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/cli/commands.h"
#include "client/cli/terminal.h"

namespace accrete::cli {
namespace {

constexpr int kMostThreads = 255;  // What oneTBB can start on any machine.

using Command = absl::Status (*)(const Flags&);

// An unset shell variable should not pass for a flag that was left out.
std::string NotEmpty(const std::string& value) { return value.empty() ? "the name is empty" : ""; }

void AddSearchFlags(CLI::App& command, SearchFlags& flags) {
  command.add_option("TRAIN", flags.tables, "Files of CSV or JSON Lines, or - for standard input")
      ->required();
  command.add_option("--label", flags.label, "The column to predict")->type_name("COL");
  command.add_option("--time", flags.time,
                     "A time limit, like 90s or 10m; 60s if there is no other limit");
  command.add_option("--iterations", flags.iterations, "A limit on iterations")->type_name("N");
  command.add_option("--max-size", flags.max_size, "A bound on the model file, like 500kB or 20MB")
      ->type_name("SIZE");
  command
      .add_option("--max-latency", flags.max_latency,
                  "A bound on the time to predict one row, like 200us or 1ms")
      ->type_name("TIME");
  command.add_option("--task", flags.task, "By default inferred from the label")
      ->check(CLI::IsMember({"binary", "multiclass", "regression"}));
  command.add_option("--weight", flags.weight, "A column of example weights")->type_name("COL");
  command
      .add_option("--group", flags.group, "Keep rows that share this column's value in one fold")
      ->type_name("COL");
  command.add_option("--order-by", flags.order_by, "Validate on the latest rows by this column")
      ->type_name("COL");
  command.add_option("--order-gap", flags.order_gap,
                     "Train on nothing this close before them, like 7d");
  command
      .add_option("--validation", flags.validation, "Validate on this file, and never train on it")
      ->type_name("FILE");
  command.add_option("--ignore", flags.ignore, "A column to leave out; may be repeated")
      ->type_name("COL")
      ->allow_extra_args(false);
  command.add_option("--seed", flags.seed, "Seeds the folds and all training; 0 by default")
      ->type_name("N")
      ->check(CLI::NonNegativeNumber.description(""));
  command.add_option("--spec", flags.spec, "A job spec in YAML or JSON; flags override it")
      ->type_name("FILE");
}

class CommandLine {
 public:
  explicit CommandLine(Flags& flags) : flags_(flags) {
    app_.set_version_flag("--version", "accrete " ACCRETE_VERSION);
    app_.require_subcommand(1);
    app_.footer("Start with: accrete fit train.csv --label COLUMN");
    AddLocalCommands();
    AddClusterCommands();
  }

  // Gives the command, or the exit status if there is nothing to run.
  std::variant<Command, int> Parse(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
      return commands_.at(app_.get_subcommands().front()->get_name());
    } catch (const CLI::Success& help) {
      return app_.exit(help);
    } catch (const CLI::ParseError& error) {
      Note(argc < 2 || std::string(argv[1]) == "help" ? app_.help() : Complain(error, argv[1]));
      return kWrongInput;
    }
  }

 private:
  std::string Complain(const CLI::ParseError& error, const std::string& word) const {
    if (commands_.contains(word))
      return absl::StrCat("accrete: ", error.what(), "; see `accrete ", word, " --help`");
    std::vector<std::string> names;
    for (const auto& [name, command] : commands_) names.push_back(name);
    return absl::StrCat("accrete: there is no command ", Quote(word), "; the nearest are ",
                        NearestNames(word, names));
  }

  CLI::App& Add(const std::string& name, const std::string& description, Command command) {
    commands_[name] = command;
    return *app_.add_subcommand(name, description)->footer("");
  }

  CLI::App& AddModelCommand(const std::string& name, const std::string& description,
                            Command command) {
    CLI::App& added = Add(name, description, command);
    added.add_option("MODEL", flags_.model, "A model file")->required();
    return added;
  }

  CLI::App& AddClientCommand(const std::string& name, const std::string& description,
                             Command command) {
    CLI::App& added = Add(name, description, command);
    added
        .add_option("--connect", flags_.connect,
                    "The coordinator's client.json; by default $ACCRETE_CONNECT")
        ->type_name("FILE");
    return added;
  }

  CLI::App& AddJobCommand(const std::string& name, const std::string& description,
                          Command command) {
    CLI::App& added = AddClientCommand(name, description, command);
    added.add_option("JOB", flags_.job, "A job's id")->required();
    return added;
  }

  void AddLocalCommands() {
    CLI::App& fit = Add("fit", "Grow a model on this machine", Fit);
    AddSearchFlags(fit, flags_.search);
    fit.add_option("--out", flags_.out,
                   "By default the first free name of model.accrete, model-2.accrete, ...")
        ->type_name("MODEL")
        ->check(NotEmpty);
    fit.add_option("--threads", flags_.threads, "By default one for each core")
        ->check(CLI::Range(1, kMostThreads));

    CLI::App& predict = AddModelCommand("predict", "Predict each row of a table", Predict);
    predict.add_option("ROWS", flags_.rows, "Tables with the model's columns")->required();
    predict
        .add_option("--out", flags_.out,
                    "CSV, or JSON Lines if it ends in .jsonl; by default standard output")
        ->type_name("FILE")
        ->check(NotEmpty);
    predict.add_option("--keep", flags_.keep, "A column to copy to the output; may be repeated")
        ->type_name("COL")
        ->allow_extra_args(false);

    CLI::App& evaluate = AddModelCommand("evaluate", "Score a model on labelled rows", Evaluate);
    evaluate.add_option("ROWS", flags_.rows, "Tables with the model's columns and its label")
        ->required();
    evaluate.add_flag("--json", flags_.json, "Print JSON");

    AddModelCommand("inspect", "Show a model's columns, ensemble and reports", Inspect)
        .add_flag("--json", flags_.json, "Print JSON, with every hyperparameter");
  }

  void AddClusterCommands() {
    CLI::App& coordinator =
        Add("coordinator", "Run a coordinator for workers and clients", Coordinator);
    coordinator
        .add_option("--state", flags_.state, "The folder for its secrets and connection files")
        ->type_name("DIR")
        ->required();
    coordinator.add_option("--listen", flags_.listen, "Port 0 picks a free one")
        ->type_name("HOST:PORT")
        ->capture_default_str();
    coordinator
        .add_option("--advertise", flags_.advertise, "The address that others dial, if it differs")
        ->type_name("HOST:PORT");

    CLI::App& worker = Add("worker", "Train for a coordinator", Worker);
    worker.add_option("--connect", flags_.connect, "The coordinator's worker.json")
        ->type_name("FILE")
        ->required();
    worker.add_option("--slots", flags_.threads, "Tasks at a time; by default one for each core")
        ->check(CLI::Range(1, kMostThreads));

    AddSearchFlags(
        AddClientCommand("submit", "Start a job on a coordinator and print its id", Submit),
        flags_.search);
    CLI::App& status =
        AddClientCommand("status", "List the jobs, or show one job's reports", Status);
    status.add_option("JOB", flags_.job, "A job's id");
    status.add_flag("--json", flags_.json, "Print JSON");
    AddJobCommand("wait", "Follow a job until it ends; succeeds if it has a model", Wait);
    AddJobCommand("cancel", "End a job, keeping its best model so far", Cancel);
    AddJobCommand("download", "Save a job's best model so far", Download)
        .add_option("--out", flags_.out, "Where to save it")
        ->type_name("MODEL")
        ->check(NotEmpty)
        ->required();
  }

  Flags& flags_;
  CLI::App app_{"accrete grows an ensemble of nets and trees from a table, within a time limit.",
                "accrete"};
  std::map<std::string, Command> commands_;
};

}  // namespace

int Run(int argc, const char* const* argv) {
  // gRPC's own log lines repeat, less clearly, what the statuses say.
  if (std::getenv("GRPC_VERBOSITY") == nullptr)
    gpr_set_log_function([](gpr_log_func_args* /*line*/) {});
  // Past a limit on file size, a write should fail and be cleaned up, not end the process.
  std::signal(SIGXFSZ, SIG_IGN);

  Flags flags;
  const std::variant<Command, int> parsed = CommandLine(flags).Parse(argc, argv);
  if (std::holds_alternative<int>(parsed)) return std::get<int>(parsed);
  absl::Status status;
  try {
    status = std::get<Command>(parsed)(flags);
  } catch (const std::bad_alloc&) {
    status = absl::ResourceExhaustedError(
        "out of memory; use fewer rows or columns, or a larger machine");
  }
  return Conclude(status);
}

}  // namespace accrete::cli
