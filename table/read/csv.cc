#include "table/read/csv.h"

#include <csv.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"

namespace accrete {
namespace {

constexpr absl::string_view kByteOrderMark = "\xef\xbb\xbf";

bool IsUtf8Text(absl::string_view text) {
  for (size_t offset = 0; offset < text.size();) {
    UChar32 letter = 0;
    U8_NEXT(text.data(), offset, text.size(), letter);
    if (letter <= 0) return false;
  }
  return true;
}

// Takes the first line off `text`, with its LF, CRLF or CR.
absl::string_view TakeLine(absl::string_view& text) {
  size_t end =
      std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
  end += text.substr(end, 2) == "\r\n" ? 2 : 1;
  const absl::string_view line = text.substr(0, end);
  text.remove_prefix(line.size());
  return line;
}

// Feeds libcsv line by line, which is how each row learns where it starts.
class CsvParser {
 public:
  CsvParser() { csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI); }
  CsvParser(const CsvParser&) = delete;
  CsvParser& operator=(const CsvParser&) = delete;
  ~CsvParser() { csv_free(&parser_); }

  absl::StatusOr<TextTable> Parse(absl::string_view text) && {
    while (!text.empty() && status_.ok()) {
      const absl::string_view line = TakeLine(text);
      ++line_;
      if (!IsUtf8Text(line)) {
        return BadInput("line ", line_, " is not UTF-8 text; save the table as CSV in UTF-8");
      }
      if (row_start_ == 0 && absl::StripAsciiWhitespace(line).empty()) {
        OnBlankLine();
        continue;
      }
      if (row_start_ == 0) row_start_ = line_;
      if (csv_parse(&parser_, line.data(), line.size(), OnCell, OnRow, this) != line.size()) {
        return BadInput("line ", row_start_,
                        " has a misplaced quote; cells must be separated by commas, "
                        "and one that holds a quote must be in quotes, with the inner one doubled");
      }
    }
    if (status_.ok() && csv_fini(&parser_, OnCell, OnRow, this) != 0) {
      return BadInput("line ", row_start_,
                      " opens a quote that is never closed; the file may be cut short");
    }
    RETURN_IF_ERROR(status_);
    if (table_.names.empty())
      return BadInput("the file is empty; it needs a header that names the columns");
    return std::move(table_);
  }

 private:
  static void OnCell(void* data, size_t size, void* self) {
    static_cast<CsvParser*>(self)->AddCell(
        absl::StripAsciiWhitespace({static_cast<char*>(data), size}));
  }
  static void OnRow(int /*terminator*/, void* self) { static_cast<CsvParser*>(self)->EndRow(); }

  // Only in a table of one column is a blank line a row: that is how it spells a gap.
  void OnBlankLine() {
    if (table_.columns.size() != 1) return;
    table_.columns[0].Append("");
    table_.lines.push_back(line_);
  }

  void AddCell(absl::string_view cell) {
    if (table_.columns.empty()) table_.names.emplace_back(cell);
    if (cells_ < table_.columns.size()) table_.columns[cells_].Append(cell);
    ++cells_;
  }

  void EndRow() {
    if (table_.columns.empty()) {
      table_.columns.resize(cells_);
      if (cells_ == 1 && table_.names[0].find_first_of(";\t|") != std::string::npos) {
        status_ =
            BadInput("line ", row_start_, " separates its names with something other than commas (",
                     Quote(table_.names[0]), "); save the table as comma-separated CSV");
      }
    } else if (cells_ == table_.columns.size()) {
      table_.lines.push_back(row_start_);
    } else {
      status_ = BadInput("line ", row_start_, " has ", Count(cells_, "cell"),
                         ", but the header has ", table_.columns.size(),
                         "; the header must be the first row, and a cell with a comma "
                         "must be in quotes");
    }
    cells_ = 0;
    row_start_ = 0;
  }

  csv_parser parser_{};
  TextTable table_;
  absl::Status status_;
  size_t line_ = 0;
  size_t row_start_ = 0;  // 0 between rows.
  size_t cells_ = 0;      // So far in this row.
};

}  // namespace

absl::StatusOr<TextTable> ParseCsv(absl::string_view text) {
  return CsvParser().Parse(absl::StripPrefix(text, kByteOrderMark));
}

absl::StatusOr<TextTable> ReadCsv(const std::string& path) {
  ASSIGN_OR_RETURN(const Blob file, ReadFile(path));
  return At(path, ParseCsv(file.bytes()));
}

}  // namespace accrete
