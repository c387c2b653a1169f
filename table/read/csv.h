#ifndef ACCRETE_TABLE_READ_CSV_H_
#define ACCRETE_TABLE_READ_CSV_H_

#include <string>

#include "absl/status/statusor.h"
#include "table/read/text_table.h"

namespace accrete {

// Splits comma-separated UTF-8 text whose first row names the columns.
// InvalidArgument, with the line: another encoding or separator, a bad quote, a ragged row.
absl::StatusOr<TextTable> ParseCsv(absl::string_view text);

// The same for a file. Errors name it.
absl::StatusOr<TextTable> ReadCsv(const std::string& path);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_CSV_H_
