#ifndef ACCRETE_CLIENT_CLI_RELAY_H_
#define ACCRETE_CLIENT_CLI_RELAY_H_

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "client/cli/search_request.h"
#include "client/cpp/client.h"

// This program's end of a conversation with the Python package, over its standard streams.
// It writes lines of JSON, whose one key names an event. An event with a `shape` is followed by a
// matrix of doubles. An empty line for an answer means that no more will come.
//
//   report, status   as the job goes                                          no answer
//   builders         the generator's turn                                     {"recipe": [...]}
//   score            by held-out row: place, weight, labels and predictions   an Evaluation
//   train            by input row: the fold that holds it out                 a matrix, bare

namespace accrete::cli {

// Has each foreign member trained on the job's folds, and gives the data set its predictions.
absl::Status TrainForeignMembers(SearchRequest& request);

absl::Status SendReport(const v1::IterationReport& report);

// Follows one job, and puts its questions to the user's code.
class Relay {
 public:
  // `client` outlives it.
  Relay(const Client& client, std::string job) : client_(client), job_(std::move(job)) {}

  // Gives the status in which the job ended, or nothing if Python stopped listening before that.
  absl::StatusOr<std::optional<v1::JobStatus>> Follow();

 private:
  absl::Status Observe(const v1::JobUpdate& update);
  absl::Status Answer(const v1::JobStatus& status);
  absl::Status AskForScores(v1::UserAnswer& answer);
  absl::StatusOr<v1::Evaluation> AskForScore(const v1::Entries::Entry& entry,
                                             const Dataset& dataset);

  const Client& client_;
  std::string job_;
  std::pair<int, int> answered_ = {-1, 0};  // The iteration and the question.
  std::optional<Dataset> dataset_;
  std::map<std::string, Blob> logits_;  // Of the last entries, by hash.
};

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_RELAY_H_
