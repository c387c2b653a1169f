#include "table/schema/decimal_mark.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "base/status.h"
#include "base/text.h"
#include "table/schema/numbers.h"

namespace accrete {
namespace {

constexpr char kNone = '\0';

char Spell(v1::NumberFormat::Mark mark) { return mark == v1::NumberFormat::COMMA ? ',' : '.'; }
char Other(char mark) { return mark == ',' ? '.' : ','; }

struct Evidence {
  char mark = kNone;      // From the first cell that reads under only one.
  size_t open_cells = 0;  // That read differently under each.
  size_t first_open = 0;
  size_t bare_cells = 0;  // Numbers other than 0 with neither a point nor a comma.
};

Evidence Weigh(const Cells& cells) {
  Evidence evidence;
  for (size_t i = 0; i < cells.size() && evidence.mark == kNone; ++i) {
    const absl::string_view cell = cells[i];
    if (std::ranges::none_of(cell, [](char letter) { return letter == '.' || letter == ','; })) {
      evidence.bare_cells +=
          std::ranges::any_of(cell, [](char letter) { return letter > '0' && letter <= '9'; }) ? 1
                                                                                               : 0;
      continue;
    }
    const std::optional<Quantity> point = ParseQuantity(cell, '.');
    const std::optional<Quantity> comma = ParseQuantity(cell, ',');
    if (point.has_value() != comma.has_value()) {
      evidence.mark = point ? '.' : ',';
    } else if (point && point->value != comma->value && evidence.open_cells++ == 0) {
      evidence.first_open = i;
    }
  }
  return evidence;
}

// The mark on which the first rows of the file's numeric columns agree.
char MarkOfFile(const Cells& cells) {
  constexpr size_t kRows = 200;
  constexpr size_t kColumns = 200;
  const Rows rows = cells.rows.first(std::min(cells.size(), kRows));
  char agreed = kNone;
  for (size_t column = 0; column < std::min(cells.table.columns.size(), kColumns); ++column) {
    const char mark = Weigh({cells.table, column, rows}).mark;
    const auto reads = [&](Row row) {
      const absl::string_view cell = cells.table.columns[column][row];
      return IsGapMarker(cell) || ParseQuantity(cell, mark);
    };
    if (mark == kNone || !std::ranges::all_of(rows, reads)) continue;
    if (agreed != kNone && mark != agreed) return kNone;
    agreed = mark;
  }
  return agreed;
}

char SeparatorOf(const Cells& cells) { return cells.table.SourceOf(cells.rows.front()).separator; }

absl::StatusOr<char> AskTheFile(const Cells& cells, const Evidence& evidence) {
  const char separator = SeparatorOf(cells);
  const char usual = separator == ';' ? ',' : '.';
  if (evidence.open_cells == 0 || separator == kNone) return usual;
  if (const char mark = MarkOfFile(cells); mark != kNone) return mark;

  // Cells without a mark, and money, speak for thousands.
  constexpr size_t kManyCells = 10;
  const absl::string_view open = cells[evidence.first_open];
  const bool usual_means_decimals = open[open.find_first_of(".,")] == usual;
  const bool agrees =
      usual_means_decimals
          ? evidence.bare_cells == 0 || evidence.open_cells < kManyCells
          : evidence.bare_cells > 0 || separator == ',' || ParseQuantity(open, usual)->is_money;
  if (agrees) return usual;
  return BadInput(
      cells.Place(evidence.first_open), ": ", Quote(open),
      " could have decimals or thousands. Save the "
      "numbers without thousands separators and with commas between cells or, for training, set "
      "`decimal_mark` for the column in a --spec to point or comma");
}

}  // namespace

absl::StatusOr<char> ChooseMark(const Cells& cells, std::optional<v1::NumberFormat::Mark> given) {
  const Evidence evidence = Weigh(cells);
  if (evidence.mark != kNone) return evidence.mark;
  if (given) return Spell(*given);
  return AskTheFile(cells, evidence);
}

absl::StatusOr<char> ChooseMarkLike(const Cells& cells, const v1::NumberFormat& training) {
  if (cells.table.TypeOf(cells.column) == TextTable::Type::kNumber) return '.';
  const Evidence evidence = Weigh(cells);
  if (evidence.mark != kNone) return evidence.mark;
  if (evidence.open_cells == 0) return AskTheFile(cells, evidence);

  // A file with another separator comes from another program, whose habits may differ.
  const char separator = SeparatorOf(cells);
  const bool same_dialect = training.separator() == std::string(1, separator);
  const char trained = Spell(training.mark());
  const absl::string_view open = cells[evidence.first_open];
  // Decimals written the expected way stay decimals, however unusual their size.
  const char expected = same_dialect                             ? trained
                        : separator == ',' || separator == kNone ? '.'
                                                                 : kNone;
  if (open[open.find_first_of(".,")] == expected) return expected;

  // The two readings differ a thousandfold, so this much slack still tells them apart.
  constexpr double kSlack = 10;
  const auto fits = [&](char mark, double slack) {
    const double size = std::abs(ParseQuantity(open, mark)->value);
    return size >= training.smallest() / slack && size <= training.largest() * slack;
  };
  const char other = Other(trained);
  if (fits(trained, kSlack) != fits(other, kSlack)) return fits(trained, kSlack) ? trained : other;
  // A column of text can keep its habits when the numbers around it change theirs.
  if (same_dialect || (fits(trained, 1) && !fits(other, 1))) return trained;
  return AskTheFile(cells, evidence);
}

}  // namespace accrete
