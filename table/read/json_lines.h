#ifndef ACCRETE_TABLE_READ_JSON_LINES_H_
#define ACCRETE_TABLE_READ_JSON_LINES_H_

#include <string>

#include "absl/status/statusor.h"
#include "table/read/text_table.h"

namespace accrete {

// Reads one JSON object a line. Nested keys become columns such as address.city, a list becomes
// text (see tensor_text.h), and null or a missing key an empty cell. Numbers keep their spelling.
// InvalidArgument, with the line: anything but an object, a repeated key, input past the limits.
absl::StatusOr<TextTable> ParseJsonLines(absl::string_view text);

// Python writes NaN and Infinity bare, which JSON does not allow. They become null and a string.
std::string MendNonFinite(absl::string_view json);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_JSON_LINES_H_
