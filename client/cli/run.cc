#include <grpc/support/log.h>

#include <csignal>
#include <cstdlib>
#include <new>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/cli/commands.h"
#include "client/cli/terminal.h"
#include "client/cli/usage.h"

namespace accrete::cli {
namespace {

std::string Complain(const CLI::App& app, const CLI::ParseError& error, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (command->get_name() == word)
      return absl::StrCat("accrete: ", error.what(), "; see `accrete ", word, " --help`");
    if (!command->get_group().empty()) names.push_back(command->get_name());
  }
  return absl::StrCat("accrete: there is no command ", Quote(word), "; the nearest are ",
                      NearestNames(word, names));
}

// Gives the command, or the exit status if there is nothing to run.
std::variant<Command, int> Parse(int argc, const char* const* argv, Flags& flags) {
  CLI::App app;
  Usage usage{flags, app};
  DeclareProgram(usage);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    Note(argc < 2 || std::string(argv[1]) == "help" ? app.help() : Complain(app, error, argv[1]));
    return kWrongInput;
  }
  const CLI::App* chosen = &app;
  while (!chosen->get_subcommands().empty()) chosen = chosen->get_subcommands().front();
  return usage.commands.at(chosen);
}

}  // namespace

void DeclareProgram(Usage& usage) {
  CLI::App& app = usage.app;
  app.name("accrete");
  app.description("accrete grows an ensemble of nets and trees from a table, within a time limit.");
  app.set_version_flag("--version", "accrete " ACCRETE_VERSION);
  app.require_subcommand(1);
  app.footer("Start with: accrete fit train.csv --label COLUMN");
  AddLocalCommands(usage);
  AddClusterCommands(usage);
}

int Run(int argc, const char* const* argv) {
  // gRPC's own log lines repeat, less clearly, what the statuses say.
  if (std::getenv("GRPC_VERBOSITY") == nullptr)
    gpr_set_log_function([](gpr_log_func_args* /*line*/) {});
  // Past a limit on file size, a write should fail and be cleaned up, not end the process.
  std::signal(SIGXFSZ, SIG_IGN);

  Flags flags;
  const std::variant<Command, int> parsed = Parse(argc, argv, flags);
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
