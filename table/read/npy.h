#ifndef ACCRETE_TABLE_READ_NPY_H_
#define ACCRETE_TABLE_READ_NPY_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "table/read/text_table.h"

// NumPy's format for one array, in its versions 1 to 3.

namespace accrete {

bool IsNpy(absl::string_view bytes);

// Adds a column of this name, or of the default one if it is empty. A structured array adds one for
// each of its fields, and a single value none.
// InvalidArgument: it is damaged, past a limit, or holds neither numbers nor strings.
absl::Status AddNpy(absl::string_view bytes, const std::string& name, TextTable& table);
// A table of those columns alone.
absl::StatusOr<TextTable> ParseNpy(absl::string_view bytes);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_NPY_H_
