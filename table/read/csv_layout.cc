#include "table/read/csv_layout.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/unicode.h"
#include "table/read/limits.h"
#include "table/read/lines.h"
#include "table/read/record_reader.h"

namespace accrete {
namespace {

constexpr int kLongestTitle = 50;  // In lines that are not blank.
constexpr size_t kSearchedBytes = size_t{4} << 20;

// Greater is more like a header.
using Likeness = std::tuple<size_t, bool, int, size_t>;

Likeness Rate(std::span<const absl::string_view> cells, int rank,
              const std::set<std::string>& expected) {
  std::set<std::string> found;
  size_t blanks = 0;
  for (const absl::string_view cell : cells) {
    blanks += cell.empty() ? 1 : 0;
    if (std::string name = LooseName(cell); expected.contains(name)) found.insert(std::move(name));
  }
  // A spreadsheet pads its title with empty cells. Without any of the names, all that matters is
  // that the message about them lists the right alternatives.
  const bool filled = 2 * blanks <= cells.size() && (!found.empty() || cells.size() > 1);
  return {found.size(), filled, found.empty() ? -rank : 0, cells.size()};
}

}  // namespace

CsvLayout FindCsvLayout(absl::string_view text, const std::vector<std::string>& expected) {
  std::set<std::string> names;
  for (const std::string& name : expected) names.insert(LooseName(name));
  CsvLayout best{.from_header = text};
  Likeness best_likeness = {0, false, -kLongestTitle, 0};

  absl::string_view rest = text.substr(0, kSearchedBytes);
  for (int rank = 0, line = 1; rank < kLongestTitle && !rest.empty(); ++line) {
    const absl::string_view from_here = rest;
    const absl::string_view first_line = TakeLine(rest);
    if (Trim(first_line).empty()) continue;
    // Tab comes first and wins ties, so that the cells of a lone column may hold commas.
    for (const char separator : {'\t', ',', ';', '|'}) {
      RecordReader reader(from_here, separator);
      const auto cells = reader.Next();
      const CsvLayout layout{separator, text.substr(from_here.data() - text.data()),
                             static_cast<size_t>(line)};
      if (!cells.ok()) {
        // Reading from here will refuse it for its width, which is the message to give.
        const bool too_wide =
            static_cast<size_t>(std::ranges::count(first_line, separator)) >= kMostColumns;
        if (too_wide && std::get<0>(best_likeness) == 0) return layout;
      } else if (const Likeness likeness = Rate(*cells, rank, names); likeness > best_likeness) {
        best_likeness = likeness;
        best = layout;
      }
    }
    ++rank;
  }
  return best;
}

}  // namespace accrete
