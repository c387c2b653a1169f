#ifndef ACCRETE_CLIENT_CLI_PREDICTIONS_H_
#define ACCRETE_CLIENT_CLI_PREDICTIONS_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/table.pb.h"
#include "base/matrix.h"
#include "client/cli/sheet.h"
#include "table/read/text_table.h"

namespace accrete::cli {

// One row for each of `input`: each head's columns as docs/heads.md lists them, then the `keep`
// columns.
// InvalidArgument: a kept column is missing, or its name is taken.
absl::StatusOr<std::string> FormatPredictions(const v1::Head& head,
                                              const Matrix<double>& predictions,
                                              const TextTable& input,
                                              const std::vector<std::string>& keep,
                                              Sheet::Format format);

// The same columns and then `fold`. A row whose fold is negative has no prediction, and is empty.
std::string FormatHeldOut(const v1::Head& head, const Matrix<double>& predictions,
                          std::span<const int> folds, Sheet::Format format);

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_PREDICTIONS_H_
