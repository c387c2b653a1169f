#include "table/read/csv.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "table/read/csv_layout.h"
#include "table/read/record_reader.h"

namespace accrete {
namespace {

using Record = std::span<const absl::string_view>;

template <typename Range>
size_t LengthWithoutEmptyTail(const Range& cells) {
  size_t length = cells.size();
  while (length > 0 && cells[length - 1].empty()) --length;
  return length;
}

// Two stray quotes make one cell of all the rows between them, and that is still valid CSV.
bool HoldsRows(absl::string_view cell, char separator, size_t width) {
  constexpr size_t kFewestLines = 4;
  const std::vector<absl::string_view> lines = absl::StrSplit(cell, '\n');
  return width > 1 && lines.size() >= kFewestLines &&
         std::all_of(lines.begin() + 1, lines.end() - 1, [&](absl::string_view line) {
           return static_cast<size_t>(std::ranges::count(line, separator)) + 1 == width;
         });
}

class TableBuilder {
 public:
  TableBuilder(Record header, char separator) {
    for (const absl::string_view name : header) table_.names.emplace_back(name);
    table_.columns.resize(header.size());
    table_.sources.front().separator = separator;
  }

  size_t rows() const { return table_.rows(); }

  absl::Status Add(Record cells, size_t line) {
    const size_t filled = LengthWithoutEmptyTail(cells);
    // Only in a table of one column is a blank line a row: that is how it spells a gap.
    const bool lone = table_.columns.size() == 1;
    if (filled == 0 && cells.size() != table_.columns.size() && !lone) return absl::OkStatus();
    if (!lone && IsHeader(cells)) {
      ++repeated_headers_;
      return absl::OkStatus();
    }
    if (filled > 0) RETURN_IF_ERROR(CheckWidth(cells.size(), filled, line));
    for (size_t i = 0; i < table_.columns.size(); ++i)
      table_.columns[i].Append(i < filled ? cells[i] : "");
    table_.lines.push_back(line);
    if (filled > 0 || (lone && !cells.empty())) rows_to_keep_ = rows();
    return absl::OkStatus();
  }

  void Reserve(double factor) {
    for (TextColumn& column : table_.columns) column.Reserve(factor);
  }

  TextTable Finish() && {
    // Spreadsheets leave rows of bare separators below a table.
    if (rows_to_keep_ > 0 && rows_to_keep_ < rows()) {
      table_.notes.push_back(
          absl::StrCat("Skipped ", Count(rows() - rows_to_keep_, "empty row"), " at the end."));
      table_.lines.resize(rows_to_keep_);
      for (TextColumn& column : table_.columns) column.Resize(rows_to_keep_);
    }
    if (repeated_headers_ > 0)
      table_.notes.push_back(
          absl::StrCat("Skipped ", Count(repeated_headers_, "repeat"), " of the header."));
    return std::move(table_);
  }

 private:
  // Files that were joined keep their headers, each perhaps with its byte-order mark.
  bool IsHeader(Record cells) const {
    return std::ranges::equal(cells.subspan(1), std::span(table_.names).subspan(1)) &&
           absl::StripPrefix(cells[0], "\ufeff") == table_.names[0];
  }

  // Some programs end the header, or every row, with one more separator. Where only some rows have
  // an extra one, their cells may have shifted.
  absl::Status CheckWidth(size_t cells, size_t filled, size_t line) {
    const size_t header = table_.names.size();
    if (!width_ && filled <= header && cells <= header + 1 &&
        cells >= LengthWithoutEmptyTail(table_.names))
      width_ = cells;
    if (cells == width_ && filled <= header) return absl::OkStatus();
    const bool same = cells == header;
    return BadInput("line ", line, " has ", Count(cells, "cell"), ", but the ",
                    same ? "first row" : "header", " has ", same ? width_.value_or(0) : header,
                    "; a cell that holds the separator needs quotes, and a short "
                    "last row means that the file is cut short");
  }

  TextTable table_;
  std::optional<size_t> width_;
  size_t rows_to_keep_ = 0;
  size_t repeated_headers_ = 0;
};

}  // namespace

absl::StatusOr<TextTable> ParseCsv(absl::string_view text,
                                   const std::vector<std::string>& expected) {
  const CsvLayout layout = FindCsvLayout(text, expected);
  RecordReader reader(layout.from_header, layout.separator, layout.header_line);
  Record header;
  while (header.empty() && !reader.done()) {
    ASSIGN_OR_RETURN(header, reader.Next());
  }
  if (LengthWithoutEmptyTail(header) == 0)
    return BadInput("the file is empty; it needs a header that names the columns");

  constexpr size_t kRowsBeforeReserving = 10'000;
  TableBuilder builder(header, layout.separator);
  std::string warning;
  for (size_t records = 1; !reader.done(); ++records) {
    ASSIGN_OR_RETURN(const Record cells, reader.Next());
    RETURN_IF_ERROR(builder.Add(cells, reader.line()));
    const auto holds_rows = [&](absl::string_view cell) {
      return HoldsRows(cell, layout.separator, cells.size());
    };
    if (warning.empty() && reader.next_line() > reader.line() + 1 &&
        std::ranges::any_of(cells, holds_rows)) {
      warning = absl::StrCat(
          "Warning: lines ", reader.line(), " to ", reader.next_line() - 1,
          " look like rows, but quotes make them one cell. If those are strays, remove them.");
    }
    if (records == kRowsBeforeReserving) {
      builder.Reserve(1.05 * static_cast<double>(text.size()) /
                      static_cast<double>(text.size() - reader.rest().size()));
    }
  }
  TextTable table = std::move(builder).Finish();
  table.ends_in_cell = text.back() != '\n' && text.back() != '\r';
  if (!warning.empty()) table.notes.push_back(warning);
  if (!Trim(text.substr(0, text.size() - layout.from_header.size())).empty()) {
    table.notes.push_back(absl::StrCat("Took line ", layout.header_line,
                                       " for the header, and skipped what is above it."));
  }
  return table;
}

}  // namespace accrete
