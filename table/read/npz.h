#ifndef ACCRETE_TABLE_READ_NPZ_H_
#define ACCRETE_TABLE_READ_NPZ_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "table/read/text_table.h"

namespace accrete {

// Whether it is a zip file that starts with a NumPy array, and so no workbook.
bool IsNpz(absl::string_view bytes);

// A column for each array. InvalidArgument: one cannot be read, they differ in their rows, or they
// grow past the limit of decompression.
absl::StatusOr<TextTable> ParseNpz(absl::string_view bytes);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_NPZ_H_
