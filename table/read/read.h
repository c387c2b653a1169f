#ifndef ACCRETE_TABLE_READ_READ_H_
#define ACCRETE_TABLE_READ_READ_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/blob.h"
#include "table/read/text_table.h"

namespace accrete {

// Reads the bytes of a table file in any form that docs/data.md or docs/tensors.md lists. `name` is
// for messages, and `expected` has names that the header should hold.
absl::StatusOr<TextTable> ParseTable(Blob file, const std::string& name,
                                     const std::vector<std::string>& expected);

// Reads files, or folders of pictures, as one table: see join.h. The path "-" is standard input.
absl::StatusOr<TextTable> ReadTable(const std::vector<std::string>& paths,
                                    const std::vector<std::string>& expected);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_READ_H_
