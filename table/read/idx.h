#ifndef ACCRETE_TABLE_READ_IDX_H_
#define ACCRETE_TABLE_READ_IDX_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "table/read/text_table.h"

// The format of MNIST: two zeros, a type, the number of dimensions, each dimension in 32 bits, and
// the values. All are big-endian.

namespace accrete {

bool IsIdx(absl::string_view bytes);

// One column. InvalidArgument: it is cut short, or past a limit.
absl::StatusOr<TextTable> ParseIdx(absl::string_view bytes);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_IDX_H_
