#ifndef ACCRETE_TABLE_SCHEMA_CELLS_H_
#define ACCRETE_TABLE_SCHEMA_CELLS_H_

// What the text of one cell can mean.

#include <optional>

#include "absl/strings/string_view.h"

namespace accrete {

// A plain number such as -1.5, +2e3 or inf. Never NaN.
std::optional<double> ParseNumber(absl::string_view cell);

// Whether the cell is empty or, like NA, would mean a gap among numbers.
bool IsGapMarker(absl::string_view cell);

// Whether the cell is a number dressed in a way that ParseNumber refuses: $1,200, 3,5 or 12%.
bool IsFormattedNumber(absl::string_view cell);

// The spelling by which categories match. Tools write the code 104 as 104.0 once its column has a
// gap, so those two share a key.
absl::string_view CategoryKey(absl::string_view cell);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_CELLS_H_
