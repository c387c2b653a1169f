#include "table/schema/number_column.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <string>

#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "table/schema/decimal_mark.h"
#include "table/schema/numbers.h"

namespace accrete {
namespace {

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

using MarkChooser = std::function<absl::StatusOr<char>(const Cells&)>;

void ReadCell(const Cells& cells, size_t i, char mark, Units& units, NumberReading& reading) {
  if (const std::optional<Quantity> quantity = ParseQuantity(cells[i], mark)) {
    reading.values[i] = quantity->value;
    ++reading.readable;
    units.Add(*quantity, i);
  } else if (ParseQuantity(cells[i], mark == '.' ? ',' : '.')) {
    ++reading.readable;
    if (!reading.doubt.ok()) return;
    reading.doubt =
        BadInput(cells.Place(i), ": ", Quote(cells[i]), " does not use '", std::string(1, mark),
                 "' for decimals as other cells do; write all of the column one way");
  } else if (!IsGapMarker(cells[i])) {
    reading.AddText(i);
  }
}

NumberReading Read(const Cells& cells, const MarkChooser& choose) {
  NumberReading reading;
  reading.values.assign(cells.size(), kGap);
  Units units;
  // Each file has its own mark.
  for (size_t begin = 0; begin < cells.size();) {
    const TextTable::Source* source = &cells.table.SourceOf(cells.rows[begin]);
    const size_t end = std::ranges::partition_point(
                           cells.rows.subspan(begin),
                           [&](Row row) { return &cells.table.SourceOf(row) == source; }) -
                       cells.rows.begin();
    const absl::StatusOr<char> mark =
        choose({cells.table, cells.column, cells.rows.subspan(begin, end - begin)});
    reading.doubt.Update(mark.status());
    reading.format.set_mark(mark.value_or('.') == ',' ? v1::NumberFormat::COMMA
                                                      : v1::NumberFormat::POINT);
    reading.format.set_separator(std::string(1, source->separator));
    for (; begin < end; ++begin) ReadCell(cells, begin, mark.value_or('.'), units, reading);
  }
  units.Settle(cells, reading);

  double largest = 0;
  double smallest = std::numeric_limits<double>::max();
  for (const double value : reading.values) {
    if (!std::isnormal(value)) continue;
    largest = std::max(largest, std::abs(value));
    smallest = std::min(smallest, std::abs(value));
  }
  reading.format.set_largest(largest);
  reading.format.set_smallest(std::min(smallest, largest));
  return reading;
}

}  // namespace

NumberReading ReadNumbers(const Cells& cells, std::optional<v1::NumberFormat::Mark> given) {
  return Read(cells, [&](const Cells& file) { return ChooseMark(file, given); });
}

NumberReading ReadNumbersLike(const Cells& cells, const v1::NumberFormat& training) {
  NumberReading reading =
      Read(cells, [&](const Cells& file) { return ChooseMarkLike(file, training); });
  const std::string& unit = reading.format.unit();
  // A bare 45 may be 45 or 45%, and only the sizes of a whole column can tell.
  const double ratio = reading.format.largest() / training.largest();
  const bool size_agrees = ratio > 0.05 && ratio < 2 && !cells.table.has_unrelated_rows;
  const bool rescaled = (unit == "%") != (training.unit() == "%") && ratio != 0 && !size_agrees;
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
