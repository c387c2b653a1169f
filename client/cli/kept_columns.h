#ifndef ACCRETE_CLIENT_CLI_KEPT_COLUMNS_H_
#define ACCRETE_CLIENT_CLI_KEPT_COLUMNS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "table/read/text_table.h"

namespace accrete::cli {

// Finds the columns of `input` that `--keep` names, and adds them to the output's `names`.
// InvalidArgument: one is missing or holds no text, or its name is taken.
absl::StatusOr<std::vector<const TextColumn*>> KeepColumns(const TextTable& input,
                                                           const std::vector<std::string>& keep,
                                                           std::vector<std::string>& names);

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_KEPT_COLUMNS_H_
