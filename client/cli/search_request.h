#ifndef ACCRETE_CLIENT_CLI_SEARCH_REQUEST_H_
#define ACCRETE_CLIENT_CLI_SEARCH_REQUEST_H_

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"
#include "client/cli/commands.h"
#include "table/dataset.h"

namespace accrete::cli {

struct SearchRequest {
  v1::JobSpec spec;
  Dataset dataset;
  std::vector<std::string> other_files;  // Those of rows and of a featurizer that the spec names.
  // How many rows the training table has, and which of them the data set's are.
  size_t input_rows = 0;
  std::vector<Row> rows;
};

struct Caller {
  bool wants_held_out = false;
  bool runs_user_code = false;
};

// Reads the spec and the table that the flags name, and tells the user how the table was read.
absl::StatusOr<SearchRequest> ReadSearchRequest(const SearchFlags& flags, Caller caller = {});

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_SEARCH_REQUEST_H_
