#ifndef ACCRETE_TABLE_READ_TYPED_COLUMNS_H_
#define ACCRETE_TABLE_READ_TYPED_COLUMNS_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "table/read/text_table.h"

// How the Python package hands over a data frame. It is never stored, so it has no version:
//
//   the line  accrete-columns
//   a line    {"name": "X", "rows": 2, "columns": [{"name": "age", "type": "number"}]}
//   for each column, a 32-bit length for each cell, and then the cells end to end
//
// Cells of the types number, string and category are UTF-8. Those of array and image are the words
// of table/tensor.h, and those of encoded_image are PNG or JPEG files. An empty cell is a gap.

namespace accrete {

bool IsTypedColumns(absl::string_view bytes);

// InvalidArgument: it is damaged, or past a limit.
absl::StatusOr<TextTable> ParseTypedColumns(absl::string_view bytes);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_TYPED_COLUMNS_H_
