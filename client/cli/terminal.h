#ifndef ACCRETE_CLIENT_CLI_TERMINAL_H_
#define ACCRETE_CLIENT_CLI_TERMINAL_H_

// Results go to standard output; progress and notes go to standard error.

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace accrete::cli {

absl::Status Print(absl::string_view text);

// Adds a line end.
void Note(absl::string_view line);
void NoteAll(const std::vector<std::string>& lines);

inline constexpr int kWrongInput = 2;

// Tells the user of a failure, and gives the exit status.
int Conclude(const absl::Status& status);

// Refuses a file that cannot be written, or that would replace one of the command's inputs.
absl::Status CheckOutput(const std::string& out, const std::vector<std::string>& inputs,
                         absl::string_view flag = "--out");

// Lines that align the rows' cells in columns, each indented by two spaces.
std::string Tabulate(const std::vector<std::vector<std::string>>& rows);

// The word as it must be typed into a shell.
std::string ShellWord(const std::string& word);

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_TERMINAL_H_
