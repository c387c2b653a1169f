#include "table/read/text_table.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"

namespace accrete {

void TextColumn::Reserve(double factor) {
  text_.reserve(static_cast<size_t>(factor * static_cast<double>(text_.size())));
  bounds_.reserve(static_cast<size_t>(factor * static_cast<double>(bounds_.size())));
}

absl::Status TextTable::CheckIsText(size_t column) const {
  if (!HasWords(column)) return absl::OkStatus();
  return BadInput(name(), ": column ", Quote(names[column]), " holds ",
                  TypeOf(column) == Type::kImage ? "images" : "arrays",
                  ", but this needs one value for each row; name or give such a column");
}

void TextTable::AddColumn(std::string name, Type type, TextColumn cells) {
  types.resize(columns.size());
  names.push_back(std::move(name));
  types.push_back(type);
  columns.push_back(std::move(cells));
}

void TextTable::NumberRows(size_t count) {
  sources.front().separator = '\0';
  sources.front().has_lines = false;
  lines.resize(count);
  std::iota(lines.begin(), lines.end(), 1);
}

absl::StatusOr<size_t> TextTable::Find(const std::string& name) const {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    return BadInput(this->name(), " has no column ", Quote(name), "; the nearest are ",
                    NearestNames(name, names));
  }
  if (std::find(found + 1, names.end(), name) != names.end()) {
    return BadInput(this->name(), " has two columns named ", Quote(name), "; rename one");
  }
  return found - names.begin();
}

absl::StatusOr<std::vector<size_t>> TextTable::Match(const std::vector<std::string>& wanted) const {
  std::map<std::string, std::vector<size_t>> alike;
  for (size_t place = 0; place < names.size(); ++place)
    alike[LooseName(names[place])].push_back(place);
  std::map<std::string, int> rivals;
  for (const std::string& name : wanted) ++rivals[LooseName(name)];

  std::vector<size_t> places;
  for (const std::string& name : wanted) {
    const std::string key = LooseName(name);
    if (alike[key].size() == 1 && rivals[key] == 1) {
      places.push_back(alike[key].front());
    } else {
      ASSIGN_OR_RETURN(places.emplace_back(), Find(name));
    }
  }
  return places;
}

absl::Status TextTable::AddUnusedKeys(const std::vector<std::string>& wanted) {
  if (has_header || wanted.empty()) return absl::OkStatus();
  std::set<std::string> present;
  for (const std::string& key : names) present.insert(LooseName(key));
  const auto is_present = [&](const std::string& key) { return present.contains(LooseName(key)); };
  if (!names.empty() && std::ranges::none_of(wanted, is_present))
    return Find(wanted.front()).status();
  for (const std::string& key : wanted) {
    if (is_present(key)) continue;
    names.push_back(key);
    columns.emplace_back().Resize(rows());
    notes.push_back(
        absl::StrCat(name(), ": No row has the key ", Quote(key), ", so it is a gap in all."));
  }
  return absl::OkStatus();
}

const TextTable::Source& TextTable::SourceOf(size_t row) const {
  return *std::prev(std::ranges::upper_bound(sources, row, {}, &Source::first_row));
}

std::string TextTable::Place(size_t row, size_t column) const {
  const Source& source = SourceOf(row);
  return absl::StrCat(source.name, source.has_lines ? ": line " : ": row ", lines[row], ", column ",
                      Quote(names[column]));
}

}  // namespace accrete
