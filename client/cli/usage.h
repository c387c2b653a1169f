#ifndef ACCRETE_CLIENT_CLI_USAGE_H_
#define ACCRETE_CLIENT_CLI_USAGE_H_

// How the commands and their flags are spelled.

#include <CLI/CLI.hpp>
#include <map>
#include <string>

#include "client/cli/commands.h"

namespace accrete::cli {

inline constexpr int kMostThreads = 255;  // What oneTBB can start on any machine.

using Command = absl::Status (*)(const Flags&);

// A command line that is being declared. Its options write to `flags`.
struct Usage {
  // Adds a command to `group`, which is `app` or a word within it.
  CLI::App& Add(CLI::App& group, const std::string& name, const std::string& description,
                Command command);

  Flags& flags;
  CLI::App& app;
  std::map<const CLI::App*, Command> commands;
};

// Declares all of it. The man page and the completions are written from the same.
void DeclareProgram(Usage& usage);

void AddLocalCommands(Usage& usage);
void AddClusterCommands(Usage& usage);

void AddSearchFlags(CLI::App& command, SearchFlags& flags);
void AddRecordFlags(CLI::App& command, RecordFlags& flags);
// An unset shell variable should not pass for a flag that was left out.
std::string NotEmpty(const std::string& value);

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_USAGE_H_
