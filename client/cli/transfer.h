#ifndef ACCRETE_CLIENT_CLI_TRANSFER_H_
#define ACCRETE_CLIENT_CLI_TRANSFER_H_

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "ensemble/model/featurizer.h"
#include "table/dataset.h"
#include "table/read/text_table.h"

namespace accrete::cli {

// The featurizer that a job starts from, on its way from a model file into the job's data set.
class Transfer {
 public:
  // `path` has the spec's model.
  static absl::StatusOr<Transfer> Read(const v1::FeaturizerSpec& spec, const std::string& path);

  // Finds the featurizer's columns in the table. Gives them under the table's names, and as they
  // are to be read. InvalidArgument: one is missing, or the spec would have it read otherwise.
  absl::StatusOr<v1::Schema> Align(TextTable& text, const v1::JobSpec& spec);

  // For the data set of that table. It tells the user what the job starts from.
  absl::Status AddTo(Dataset& dataset) const;
  // In each fold of a net.
  v1::Cost cost() const;

 private:
  Transfer(v1::FeaturizerSpec spec, Featurizer featurizer)
      : spec_(std::move(spec)), featurizer_(std::move(featurizer)) {}

  v1::FeaturizerSpec spec_;
  Featurizer featurizer_;
};

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_TRANSFER_H_
