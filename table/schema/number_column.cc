#include "table/schema/number_column.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "table/schema/numbers.h"

namespace accrete {
namespace {

using Mark = v1::NumberFormat::Mark;

constexpr char kNone = '\0';

// What the cells say about the decimal mark.
struct Evidence {
  char mark = kNone;                // From the first cell that reads under only one.
  std::optional<size_t> open_cell;  // The first that reads differently under each, like 1,234.
  size_t open_cells = 0;
  size_t bare_cells = 0;  // Numbers with neither a point nor a comma.
};

Evidence WeighMarks(const Cells& cells) {
  Evidence evidence;
  for (size_t i = 0; i < cells.size() && evidence.mark == kNone; ++i) {
    if (std::ranges::none_of(cells[i],
                             [](char letter) { return letter == '.' || letter == ','; })) {
      evidence.bare_cells +=
          !cells[i].empty() && absl::ascii_isdigit(cells[i].back()) && cells[i] != "0" ? 1 : 0;
      continue;
    }
    const std::optional<Quantity> point = ParseQuantity(cells[i], '.');
    const std::optional<Quantity> comma = ParseQuantity(cells[i], ',');
    if (point.has_value() != comma.has_value()) {
      evidence.mark = point ? '.' : ',';
    } else if (point && point->value != comma->value && evidence.open_cells++ == 0) {
      evidence.open_cell = i;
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
    const Cells other{cells.table, column, rows};
    const char mark = WeighMarks(other).mark;
    if (mark == kNone) continue;
    const auto reads = [&](Row row) {
      const absl::string_view cell = cells.table.columns[column][row];
      return IsGapMarker(cell) || ParseQuantity(cell, mark);
    };
    if (!std::ranges::all_of(rows, reads)) continue;
    if (agreed != kNone && mark != agreed) return kNone;
    agreed = mark;
  }
  return agreed;
}

absl::StatusOr<char> ChooseMark(const Cells& cells, std::optional<Mark> given,
                                std::optional<Mark> usual) {
  const auto spell = [](Mark mark) { return mark == v1::NumberFormat::COMMA ? ',' : '.'; };
  const Evidence evidence = WeighMarks(cells);
  if (evidence.mark != kNone) return evidence.mark;
  if (given) return spell(*given);
  if (!evidence.open_cell) return cells.table.separator == ';' ? ',' : '.';
  if (const char mark = MarkOfFile(cells); mark != kNone) return mark;
  if (usual) return spell(*usual);
  if (cells.table.separator == ',') return '.';
  // Thousands would leave some numbers below one, so three digits after every mark are decimals.
  const absl::string_view open = cells[*evidence.open_cell];
  const char own = open[open.find_first_of(".,")];
  constexpr size_t kEnoughCells = 10;
  if (evidence.bare_cells == 0 && evidence.open_cells >= kEnoughCells) return own;
  if (cells.table.separator != ';' && own == '.') return own;
  return BadInput(
      cells.Place(*evidence.open_cell), ": ", Quote(open),
      " could have decimals or thousands. Save the "
      "numbers without thousands separators and with commas between cells or, for training, set "
      "`decimal_mark` for the column in a --spec to point or comma");
}

// Follows the units in a column. They must agree, or the numbers would not be comparable.
class Units {
 public:
  void Add(const Quantity& quantity, size_t place) {
    if (quantity.unit.empty()) {
      bare_ += quantity.value == 0 ? 0 : 1;
      return;
    }
    if (!first_) first_ = quantity;
    if (quantity.unit != first_->unit && !clash_) clash_ = place;
    if (!quantity.is_money && quantity.unit != "%") worded_.push_back(place);
  }

  void Settle(const Cells& cells, NumberReading& reading) const {
    if (!worded_.empty() && (clash_ || bare_ > 0)) {
      // 12A and 12B are codes, and 5k beside 500 is not 5.
      if (reading.texts == 0 || worded_.front() < reading.first_text)
        reading.first_text = worded_.front();
      for (const size_t place : worded_) reading.values[place] = kGap;
      reading.texts += worded_.size();
      reading.readable -= worded_.size();
    } else if (clash_) {
      reading.doubt.Update(BadInput(cells.Place(*clash_), ": ", Quote(cells[*clash_]),
                                    " is not in ", Quote(first_->unit),
                                    " like the cells above it; convert the column to one unit"));
    } else if (first_) {
      reading.format.set_unit(std::string(first_->unit));
      if (first_->unit == "%" && bare_ > 0) {
        reading.doubt.Update(BadInput(cells.table.name(), ": only some cells of column ",
                                      Quote(cells.name()),
                                      " have a percent sign; give it to all or none"));
      }
    }
  }

 private:
  std::optional<Quantity> first_;
  std::optional<size_t> clash_;
  size_t bare_ = 0;
  std::vector<size_t> worded_;
};

NumberReading Read(const Cells& cells, const absl::StatusOr<char>& chosen) {
  NumberReading reading;
  reading.doubt = chosen.status();
  reading.values.assign(cells.size(), kGap);
  const char mark = chosen.value_or('.');
  Units units;
  double largest = 0;
  for (size_t i = 0; i < cells.size(); ++i) {
    std::optional<Quantity> quantity = ParseQuantity(cells[i], mark);
    if (quantity) {
      reading.values[i] = quantity->value;
      ++reading.readable;
      units.Add(*quantity, i);
      if (std::isfinite(quantity->value)) largest = std::max(largest, std::abs(quantity->value));
    } else if (ParseQuantity(cells[i], mark == '.' ? ',' : '.')) {
      ++reading.readable;
      if (reading.doubt.ok()) {
        reading.doubt =
            BadInput(cells.Place(i), ": ", Quote(cells[i]), " does not use '", std::string(1, mark),
                     "' for decimals as other cells do; write all of the column one way");
      }
    } else if (!IsGapMarker(cells[i])) {
      reading.AddText(i);
    }
  }
  units.Settle(cells, reading);
  reading.format.set_mark(mark == ',' ? v1::NumberFormat::COMMA : v1::NumberFormat::POINT);
  reading.format.set_separator(std::string(1, cells.table.separator));
  reading.format.set_largest(largest);
  return reading;
}

}  // namespace

NumberReading ReadNumbers(const Cells& cells, std::optional<Mark> given) {
  return Read(cells, ChooseMark(cells, given, std::nullopt));
}

NumberReading ReadNumbersLike(const Cells& cells, const v1::NumberFormat& training) {
  // A file with another separator comes from another program, whose habits may differ.
  const bool same_source = training.separator() == std::string(1, cells.table.separator);
  NumberReading reading = Read(
      cells, ChooseMark(cells, {}, same_source ? std::optional(training.mark()) : std::nullopt));
  const std::string& unit = reading.format.unit();
  // A bare 45 may be 45 or 45%, and only its size can tell.
  const double ratio = reading.format.largest() / training.largest();
  const bool rescaled =
      (unit == "%") != (training.unit() == "%") && ratio != 0 && !(ratio > 0.05 && ratio < 5);
  const bool other_unit =
      !unit.empty() && !training.unit().empty() && Fold(unit) != Fold(training.unit());
  const bool new_word =
      training.unit().empty() && !unit.empty() && unit != "%" && !IsCurrency(unit);
  if (rescaled || other_unit || new_word) {
    const auto describe = [](const std::string& name) {
      return name.empty() ? "no unit" : "the unit " + Quote(name);
    };
    reading.doubt.Update(BadInput(cells.table.name(), ": column ", Quote(cells.name()), " has ",
                                  describe(unit), ", but had ", describe(training.unit()),
                                  " in training; write it the same way"));
  }
  return reading;
}

}  // namespace accrete
