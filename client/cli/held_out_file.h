#ifndef ACCRETE_CLIENT_CLI_HELD_OUT_FILE_H_
#define ACCRETE_CLIENT_CLI_HELD_OUT_FILE_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "accrete/v1/task.pb.h"
#include "ensemble/mixing/inputs.h"
#include "table/dataset.h"

namespace accrete::cli {

// The file of `fit --held-out`, which has a line for each of the training table's rows.
struct HeldOutFile {
  // About how long writing it takes, which the search must leave over.
  double Seconds(const Dataset& dataset) const;
  // `review` is the job's task. `head` is the model's, with its decision.
  absl::Status Write(const v1::Task& review, const BlobFetcher& fetch, const v1::Head& head) const;

  std::string path;
  size_t input_rows = 0;
  std::vector<Row> rows;  // Those of them that the data set has.
};

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_HELD_OUT_FILE_H_
