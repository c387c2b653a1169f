#include "table/read/join.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <span>
#include <string>
#include <utility>

#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "table/read/limits.h"
#include "table/read/tensor_text.h"

namespace accrete {
namespace {

using Type = TextTable::Type;

// One file's lists may all be so short that they were read as text.
absl::Status TurnIntoWords(size_t column, TextTable& table) {
  if (table.HasWords(column)) return absl::OkStatus();
  ASSIGN_OR_RETURN(table.columns[column], CollectTensors(table.rows(), [&](size_t row) {
                     return At(table.Place(row, column), ParseTensor(table.columns[column][row]));
                   }));
  return absl::OkStatus();
}

absl::Status AppendColumn(TextTable& more, size_t from, TextTable& table, size_t to) {
  const auto [lesser, greater] = std::minmax({table.TypeOf(to), more.TypeOf(from)});
  if (table.HasWords(to) || more.HasWords(from)) {
    RETURN_IF_ERROR(TurnIntoWords(to, table));
    RETURN_IF_ERROR(TurnIntoWords(from, more));
  }
  table.types[to] = greater == Type::kNumber ? lesser : greater;
  const TextColumn& cells = more.columns[from];
  if (table.columns[to].bytes() + cells.bytes() > kLargestText)
    return BadInput("together the files are past the limit of 4 GB; use fewer");
  for (size_t row = 0; row < more.rows(); ++row) table.columns[to].Append(cells[row]);
  return absl::OkStatus();
}

absl::Status AppendRows(TextTable more, TextTable& table) {
  RETURN_IF_ERROR(table.AddUnusedKeys(more.names));
  RETURN_IF_ERROR(more.AddUnusedKeys(table.names));
  std::vector<size_t> places(table.names.size());
  std::iota(places.begin(), places.end(), 0);
  if (more.names != table.names) {
    RETURN_IF_ERROR(table.Match(more.names).status());
    ASSIGN_OR_RETURN(places, more.Match(table.names));
  }
  table.types.resize(places.size());
  for (size_t i = 0; i < places.size(); ++i)
    RETURN_IF_ERROR(AppendColumn(more, places[i], table, i));
  more.sources.front().first_row = table.rows();
  table.sources.push_back(more.sources.front());
  table.ends_in_cell = more.ends_in_cell;
  table.lines.insert(table.lines.end(), more.lines.begin(), more.lines.end());
  table.notes.insert(table.notes.end(), more.notes.begin(), more.notes.end());
  return absl::OkStatus();
}

// Two text files with other names are more likely a table and a part of it without a header. And a
// folder's order is not one that its user chose.
bool MayLieSideBySide(const TextTable& one, const TextTable& other) {
  const auto has_files = [](const TextTable& table) {
    return std::ranges::count(table.types, Type::kFileName) > 0;
  };
  if (has_files(one) || has_files(other)) return false;
  if (one.sources.front().has_lines && other.sources.front().has_lines) return false;
  std::set<std::string> names;
  for (const std::string& name : one.names) names.insert(LooseName(name));
  return std::ranges::none_of(
      other.names, [&](const std::string& name) { return names.contains(LooseName(name)); });
}

// Two arrays with the same rows and other cells are more likely two columns than two parts of one.
absl::Status CheckNamesDoNotClash(const TextTable& one, const TextTable& other) {
  const auto is_lone_array = [](const TextTable& table) {
    return table.has_header && table.names.size() == 1 && table.HasWords(0) && table.rows() > 0;
  };
  const auto cell_size = [](const TextTable& table) {
    return TensorCell::Of(WordsAt(table.columns[0], 0)).size();
  };
  if (!is_lone_array(one) || !is_lone_array(other) || one.names != other.names ||
      one.rows() != other.rows() || cell_size(one) == cell_size(other)) {
    return absl::OkStatus();
  }
  return BadInput(one.name(), " and ", other.name(), " would both be the column ",
                  Quote(one.names[0]),
                  ", but their cells differ in size; name two columns in one .npz file, give a "
                  "label one value a row, or pad parts of one column to one size");
}

std::string NamesOfFiles(const TextTable& table) {
  return table.sources.size() == 1
             ? table.name()
             : absl::StrCat(table.name(), " with ", Count(table.sources.size() - 1, "more file"));
}

}  // namespace

absl::Status AddFile(TextTable file, std::vector<TextTable>& tables) {
  for (TextTable& table : tables) {
    RETURN_IF_ERROR(CheckNamesDoNotClash(table, file));
    if (!MayLieSideBySide(table, file))
      return At("the files must have the same columns", AppendRows(std::move(file), table));
  }
  tables.push_back(std::move(file));
  return absl::OkStatus();
}

absl::StatusOr<TextTable> JoinSideBySide(std::vector<TextTable> tables) {
  TextTable joined = std::move(tables.front());
  for (TextTable& other : std::span(tables).subspan(1)) {
    if (other.rows() != joined.rows()) {
      return BadInput(NamesOfFiles(joined), " has ", Count(joined.rows(), "row"), " and ",
                      NamesOfFiles(other), " has ", other.rows(),
                      "; files with different columns go side by side, so give them the same rows");
    }
    for (size_t i = 0; i < other.names.size(); ++i)
      joined.AddColumn(other.names[i], other.TypeOf(i), std::move(other.columns[i]));
    joined.notes.insert(joined.notes.end(), other.notes.begin(), other.notes.end());
    // A message about a cell names its file, which may now be either. Only text has lines to give,
    // and a separator that hints at its numbers.
    const std::string names = absl::StrCat(joined.name(), " + ", other.name());
    if (other.sources.front().has_lines) {
      joined.sources = std::move(other.sources);
      joined.lines = std::move(other.lines);
      joined.ends_in_cell = other.ends_in_cell;
    }
    joined.sources.front().name = names;
  }
  return joined;
}

}  // namespace accrete
