#ifndef ACCRETE_CLIENT_CLI_LIKE_H_
#define ACCRETE_CLIENT_CLI_LIKE_H_

#include <string>

#include "absl/status/statusor.h"
#include "accrete/v1/model.pb.h"
#include "table/dataset.h"
#include "table/read/text_table.h"

namespace accrete::cli {

// The model that `--like` names, and how a new table and spec are brought in line with it.
class EarlierFit {
 public:
  static absl::StatusOr<EarlierFit> Read(const std::string& path);

  const v1::Schema& schema() const { return manifest_.schema(); }

  // As SpecLike, for a job with or without a validation file, and one that must not have a
  // hold-out. InvalidArgument: it was validated on a file, and nothing takes that one's place.
  absl::StatusOr<v1::JobSpec> SpecUnder(const v1::JobSpec& given, bool has_validation,
                                        bool needs_folds) const;

  // Gives the table's columns the names that the model knows them by, and takes out of the spec
  // what it says of columns that play no part. InvalidArgument: one that does is missing.
  absl::Status Align(TextTable& text, v1::JobSpec& spec) const;

  // Says what is taken over and how the label has changed. Drops what the new labels rule out.
  std::string Adapt(const Dataset& dataset, v1::JobSpec& spec) const;

 private:
  std::string path_;
  v1::Manifest manifest_;
};

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_LIKE_H_
