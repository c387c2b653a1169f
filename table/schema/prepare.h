#ifndef ACCRETE_TABLE_SCHEMA_PREPARE_H_
#define ACCRETE_TABLE_SCHEMA_PREPARE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"
#include "table/dataset.h"
#include "table/read/text_table.h"

namespace accrete {

struct PreparedDataset {
  Dataset dataset;
  std::vector<std::string> notes;  // The rows and columns that were left out, for the user.
};

// Freezes the schema and the head of a training table, and converts its cells.
absl::StatusOr<PreparedDataset> PrepareDataset(const TextTable& text, const v1::JobSpec& spec);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_PREPARE_H_
