#ifndef ACCRETE_TABLE_SCHEMA_NUMBERS_H_
#define ACCRETE_TABLE_SCHEMA_NUMBERS_H_

// What the text of one cell can mean as a number.

#include <optional>

#include "absl/strings/string_view.h"

namespace accrete {

// A number as programs write it: -1.5, +2e3, inf. Never NaN.
std::optional<double> ParsePlainNumber(absl::string_view cell);

// Whether the cell is empty or, like NA or #DIV/0!, means a gap among numbers and dates.
bool IsGapMarker(absl::string_view cell);

// A sign such as € or R$, or a code such as CHF.
bool IsCurrency(absl::string_view unit);

struct Quantity {
  double value = 0;  // 45% is 0.45.
  // "%", a currency on either side, or a short word after the number. It points into the cell.
  absl::string_view unit;
  bool is_money = false;
};

// A number as people write it, where `mark` ('.' or ',') starts the decimals: -$1,234.50,
// 1.234,5 €, (12), 12-, 45%, 1 200 kg. Groups of digits must be well formed, so most cells with
// a point or a comma can be read under only one mark.
std::optional<Quantity> ParseQuantity(absl::string_view cell, char mark);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_NUMBERS_H_
