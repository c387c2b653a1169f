#ifndef ACCRETE_TABLE_SCHEMA_NUMBER_COLUMN_H_
#define ACCRETE_TABLE_SCHEMA_NUMBER_COLUMN_H_

#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "accrete/v1/spec.pb.h"
#include "table/read/text_table.h"

namespace accrete {

// The cells of a column read as numbers or as dates.
struct Reading {
  std::vector<double> values;  // NaN for a gap marker, and for text.
  size_t readable = 0;
  size_t texts = 0;
  size_t first_text = 0;
  // Why the values cannot be trusted. It matters only if the column is taken to be of this kind.
  absl::Status doubt;

  void AddText(size_t place) {
    if (texts++ == 0) first_text = place;
  }
};

struct NumberReading : Reading {
  v1::NumberFormat format;
};

inline std::optional<v1::NumberFormat::Mark> GivenMark(const v1::ColumnSpec& given) {
  return given.has_decimal_mark() ? std::optional(given.decimal_mark()) : std::nullopt;
}

// decimal_mark.h says when `given` counts.
NumberReading ReadNumbers(const Cells& cells, std::optional<v1::NumberFormat::Mark> given = {});

// Reads a later file's cells, and doubts them if their unit is not that of training.
NumberReading ReadNumbersLike(const Cells& cells, const v1::NumberFormat& training);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_NUMBER_COLUMN_H_
