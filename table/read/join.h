#ifndef ACCRETE_TABLE_READ_JOIN_H_
#define ACCRETE_TABLE_READ_JOIN_H_

#include <vector>

#include "absl/status/statusor.h"
#include "table/read/text_table.h"

// Makes one table of several files.

namespace accrete {

// Adds a file to the table that has its columns, as more rows. Arrays that share no column with
// those before them start another table.
// InvalidArgument: it has some other columns, or they grow past the limit.
absl::Status AddFile(TextTable file, std::vector<TextTable>& tables);

// Puts those tables side by side. InvalidArgument: they differ in their number of rows.
absl::StatusOr<TextTable> JoinSideBySide(std::vector<TextTable> tables);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_JOIN_H_
