#ifndef ACCRETE_CLIENT_CLI_SHEET_H_
#define ACCRETE_CLIENT_CLI_SHEET_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace accrete::cli {

// A table of results as text.
class Sheet {
 public:
  enum class Format { kCsv, kJsonLines };
  // By the name of the file that it is for.
  static Format FormatOf(const std::string& path);

  Sheet(std::vector<std::string> names, Format format);

  // The cell for some text. In CSV, what a spreadsheet would run as a formula gets a leading
  // apostrophe.
  std::string Text(absl::string_view text) const;
  // Takes cells as they are to be written. Missing ones are empty.
  void AddRow(std::vector<std::string> cells);

  // The text since the last call, for a table that is written piece by piece.
  std::string Drain() { return std::exchange(text_, {}); }
  std::string Finish() && { return std::move(text_); }

 private:
  std::vector<std::string> names_;
  bool is_csv_;
  std::string text_;
};

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_SHEET_H_
