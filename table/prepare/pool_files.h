#ifndef ACCRETE_TABLE_PREPARE_POOL_FILES_H_
#define ACCRETE_TABLE_PREPARE_POOL_FILES_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/report.pb.h"
#include "accrete/v1/spec.pb.h"
#include "base/matrix.h"
#include "table/dataset.h"
#include "table/read/text_table.h"
#include "table/schema/columns.h"

// What other files bring to a data set besides the job's own table: the rows and predictions of a
// pool's builders, and how a featurizer reads its columns.

namespace accrete {

struct PoolFiles {
  struct EarlierModel {
    Blob file;
    // A prediction for each logit of the head, which must be like the model's own.
    std::function<absl::StatusOr<Matrix<double>>(const v1::Head&, const TextTable&, Rows)> predict;
  };

  // Null unless the job's featurizer reads this column.
  const v1::Column* FindFeaturized(const std::string& name) const;

  // Both by builder.
  std::map<std::string, TextTable> tables;
  std::map<std::string, EarlierModel> models;
  // The columns that the featurizer reads, as its own model did.
  v1::Schema featurized;
  v1::Cost featurizer_cost;  // In each fold of a net.
};

// As RelearnColumn, but the column also keeps the earlier categories that these cells lack.
absl::StatusOr<LearnedColumn> RelearnFeaturized(const Cells& cells, const v1::Column& earlier);

// Whether a builder takes its predictions from this column.
bool HoldsPredictions(const v1::JobSpec& spec, const std::string& column);

// Checks the columns of predictions, and adds those of earlier models. The data set has `rows` of
// `text`, and no others yet.
absl::Status AddPredictions(const TextTable& text, Rows rows, const v1::JobSpec& spec,
                            const PoolFiles& files, Dataset& dataset);

// Fills in the earlier models' predictions for `rows` of `text`, which `table` has.
absl::Status RunEarlierModels(const TextTable& text, Rows rows, const PoolFiles& files,
                              const Dataset& dataset, Table& table);

// For a data set that has its folds.
absl::Status AddOwnRows(const PoolFiles& files, Dataset& dataset, std::vector<std::string>& notes);

}  // namespace accrete

#endif  // ACCRETE_TABLE_PREPARE_POOL_FILES_H_
