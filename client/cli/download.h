#ifndef ACCRETE_CLIENT_CLI_DOWNLOAD_H_
#define ACCRETE_CLIENT_CLI_DOWNLOAD_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/cpp/client.h"
#include "ensemble/mixing/inputs.h"
#include "ensemble/model/model_file.h"

namespace accrete::cli {

struct DownloadedModel {
  Blob bytes;
  v1::Manifest manifest;
};

// A job's best model so far. If the job ended before its review, as by a cancel, that is done here,
// from the blobs that `fetch` gives and in about `seconds`, if any, where 0 is no limit. The model
// matters more than its review, so a failure of that is only a note.
absl::StatusOr<DownloadedModel> DownloadModel(const Client& client, const std::string& job,
                                              const BlobFetcher& fetch,
                                              std::optional<double> seconds);

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_DOWNLOAD_H_
