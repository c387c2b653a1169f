#include "table/read/read.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/files.h"
#include "base/status.h"
#include "table/read/csv.h"
#include "table/read/decode.h"
#include "table/read/decompress.h"
#include "table/read/json_lines.h"
#include "table/read/limits.h"
#include "table/read/typed_columns.h"

namespace accrete {
namespace {

// A header may start with a bracket too, but then hardly with a quoted key or an inner object.
bool IsJson(absl::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  if (text.empty() || (text[0] != '{' && text[0] != '[')) return false;
  const absl::string_view inside = absl::StripLeadingAsciiWhitespace(text.substr(1));
  return absl::StartsWith(inside, text[0] == '{' ? "\"" : "{") || absl::StartsWith(inside, "}");
}

absl::StatusOr<TextTable> Parse(Blob bytes, const std::vector<std::string>& expected) {
  ASSIGN_OR_RETURN(bytes, Decompress(bytes));
  ASSIGN_OR_RETURN(bytes, DecodeText(bytes));
  if (bytes.size() > kLargestText)
    return BadInput("its text is past the limit of 4 GB; use a sample of its rows");
  return IsJson(bytes.bytes()) ? ParseJsonLines(bytes.bytes()) : ParseCsv(bytes.bytes(), expected);
}

absl::Status Join(TextTable more, TextTable& table) {
  RETURN_IF_ERROR(table.AddUnusedKeys(more.names));
  RETURN_IF_ERROR(more.AddUnusedKeys(table.names));
  std::vector<size_t> places(table.names.size());
  std::iota(places.begin(), places.end(), 0);
  if (more.names != table.names) {
    RETURN_IF_ERROR(table.Match(more.names).status());
    ASSIGN_OR_RETURN(places, more.Match(table.names));
  }
  for (size_t i = 0; i < places.size(); ++i) {
    const TextColumn& cells = more.columns[places[i]];
    if (table.columns[i].bytes() + cells.bytes() > kLargestText)
      return BadInput("together the files are past the limit of 4 GB; use fewer");
    for (size_t row = 0; row < more.rows(); ++row) table.columns[i].Append(cells[row]);
  }
  more.sources.front().first_row = table.rows();
  table.sources.push_back(more.sources.front());
  table.ends_in_cell = more.ends_in_cell;
  table.lines.insert(table.lines.end(), more.lines.begin(), more.lines.end());
  table.notes.insert(table.notes.end(), more.notes.begin(), more.notes.end());
  return absl::OkStatus();
}

absl::StatusOr<TextTable> ReadOne(const std::string& path,
                                  const std::vector<std::string>& expected) {
  ASSIGN_OR_RETURN(Blob file,
                   path == "-" ? ReadStandardInput(kLargestText) : ReadFile(path, kLargestText));
  return ParseTable(std::move(file), path == "-" ? "standard input" : path, expected);
}

}  // namespace

absl::StatusOr<TextTable> ParseTable(Blob file, const std::string& name,
                                     const std::vector<std::string>& expected) {
  if (IsTypedColumns(file.bytes())) return At(name, ParseTypedColumns(file.bytes()));
  ASSIGN_OR_RETURN(TextTable table, At(name, Parse(std::move(file), expected)));
  table.sources.front().name = name;
  for (std::string& note : table.notes) note = absl::StrCat(name, ": ", note);
  return table;
}

absl::StatusOr<TextTable> ReadTable(const std::vector<std::string>& paths,
                                    const std::vector<std::string>& expected) {
  if (paths.empty()) return BadInput("name a file to read");
  ASSIGN_OR_RETURN(TextTable table, ReadOne(paths.front(), expected));
  for (const std::string& path : std::span(paths).subspan(1)) {
    ASSIGN_OR_RETURN(TextTable more, ReadOne(path, table.names));
    RETURN_IF_ERROR(At("the files must have the same columns", Join(std::move(more), table)));
  }
  return table;
}

}  // namespace accrete
