#ifndef ACCRETE_CLIENT_CLI_NEW_ROWS_H_
#define ACCRETE_CLIENT_CLI_NEW_ROWS_H_

// What `predict` and `evaluate` share. Both calls tell the user what they notice.

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ensemble/model/model.h"

namespace accrete::cli {

absl::StatusOr<TextTable> ReadRows(const std::vector<std::string>& paths,
                                   const std::vector<std::string>& columns);

absl::StatusOr<Table> Convert(const Model& model, const TextTable& text, Rows rows);

// The model's, under `--threshold` if that is given.
absl::StatusOr<v1::Head> HeadUnder(const Model& model, std::optional<double> threshold);

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_NEW_ROWS_H_
