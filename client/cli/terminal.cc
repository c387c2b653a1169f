#include "client/cli/terminal.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"

namespace accrete::cli {

absl::Status Print(absl::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return absl::OkStatus();
  }
  return absl::UnknownError("cannot write to standard output: " +
                            std::generic_category().message(errno));
}

void Note(absl::string_view line) { std::fputs(absl::StrCat(line, "\n").c_str(), stderr); }

void NoteAll(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) Note(line);
}

int Conclude(const absl::Status& status) {
  if (status.ok()) return 0;
  Note(absl::StrCat("accrete: ", status.message()));
  const bool wrong_input = absl::IsInvalidArgument(status) || absl::IsNotFound(status) ||
                           absl::IsPermissionDenied(status) || absl::IsUnauthenticated(status) ||
                           absl::IsFailedPrecondition(status);
  return wrong_input ? kWrongInput : 1;
}

absl::Status CheckOutput(const std::string& out, const std::vector<std::string>& inputs,
                         absl::string_view flag) {
  if (out == "-") return BadInput(flag, " cannot be standard output here; name a file");
  for (const std::string& input : inputs) {
    if (std::error_code missing; std::filesystem::equivalent(out, input, missing)) {
      return BadInput(flag, " would replace ", input,
                      ", which this command reads; choose another name");
    }
  }
  return CheckWritable(out);
}

std::string Tabulate(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i + 1 < row.size(); ++i)
      widths[i] = std::max(widths[i], CountCharacters(Printable(row[i])));
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = Printable(row[i]);
      absl::StrAppend(&line, "  ", cell,
                      std::string(widths[i] - std::min(widths[i], CountCharacters(cell)), ' '));
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

std::string ShellWord(const std::string& word) {
  const bool plain = std::ranges::all_of(word, [](char letter) {
    return absl::ascii_isalnum(letter) || absl::StrContains("_-./", letter);
  });
  return plain ? word : absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

}  // namespace accrete::cli
