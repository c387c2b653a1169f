#ifndef ACCRETE_TABLE_READ_CSV_H_
#define ACCRETE_TABLE_READ_CSV_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "table/read/text_table.h"

namespace accrete {

// Splits UTF-8 text whose cells are separated by commas, semicolons, tabs or pipes. `expected` has
// names that the header should hold. InvalidArgument, with the line: a bad quote or a ragged row.
absl::StatusOr<TextTable> ParseCsv(absl::string_view text,
                                   const std::vector<std::string>& expected = {});

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_CSV_H_
