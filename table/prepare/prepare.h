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
  std::vector<Row> rows;           // Those of the training table that the data set has.
};

struct PrepareOptions {
  // An earlier model's. The table has its columns, which are read as they were then, and no others
  // are learned from. The notes say how they have moved.
  const v1::Schema* like = nullptr;
  // Every row is to get a held-out prediction, if the spec's split allows.
  bool scores_every_row = false;
};

// Freezes the schema and the head of a training table, converts its cells and splits its rows.
// `validation`, if it is given, is the only fold.
absl::StatusOr<PreparedDataset> PrepareDataset(const TextTable& text, const v1::JobSpec& spec,
                                               const TextTable* validation = nullptr,
                                               const PoolFiles& files = {},
                                               const PrepareOptions& options = {});

}  // namespace accrete

#endif  // ACCRETE_TABLE_PREPARE_PREPARE_H_
