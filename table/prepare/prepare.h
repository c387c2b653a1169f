#ifndef ACCRETE_TABLE_PREPARE_PREPARE_H_
#define ACCRETE_TABLE_PREPARE_PREPARE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"
#include "table/dataset.h"
#include "table/prepare/pool_files.h"
#include "table/read/text_table.h"

namespace accrete {

struct PreparedDataset {
  Dataset dataset;
  std::vector<std::string> notes;  // What was decided, left out or suspected, for the user.
};

// Freezes the schema and the head of a training table, converts its cells and splits its rows.
// `validation`, if it is given, is the only fold.
absl::StatusOr<PreparedDataset> PrepareDataset(const TextTable& text, const v1::JobSpec& spec,
                                               const TextTable* validation = nullptr,
                                               const PoolFiles& files = {});

}  // namespace accrete

#endif  // ACCRETE_TABLE_PREPARE_PREPARE_H_
