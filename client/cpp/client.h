#ifndef ACCRETE_CLIENT_CPP_CLIENT_H_
#define ACCRETE_CLIENT_CPP_CLIENT_H_

#include <functional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/services.pb.h"
#include "proto/rpc/channel.h"
#include "table/dataset.h"

namespace accrete {

// Runs jobs on a coordinator. services.proto lists each call's errors; all of them can also be
// Unavailable. Thread-safe.
//
//   ASSIGN_OR_RETURN(Client client, Client::Connect("state/client.json"));
//   ASSIGN_OR_RETURN(TextTable text, ReadTable({"train.csv"}, {spec.label()}));
//   ASSIGN_OR_RETURN(PreparedDataset prepared, PrepareDataset(text, spec));
//   ASSIGN_OR_RETURN(std::string job, client.Submit(prepared.dataset, spec));
//   RETURN_IF_ERROR(client.Wait(job).status());
//   ASSIGN_OR_RETURN(Blob model_file, client.Download(job));
//
// Wait outlasts any absence of the coordinator. Submit, Resume and Download keep trying for ten
// seconds, or for five minutes once it has answered, and go on from where they were.
class Client {
 public:
  // Hears why the coordinator is out of reach, each time that a call begins to wait for it.
  using OutageObserver = std::function<void(const absl::Status&)>;

  static absl::StatusOr<Client> Connect(const std::string& connection_file,
                                        OutageObserver on_outage = {});
  explicit Client(Channel channel, OutageObserver on_outage = {})
      : channel_(std::move(channel)), on_outage_(std::move(on_outage)) {}

  const Channel& channel() const { return channel_; }

  struct SubmitOptions {
    double seconds_spent = 0;  // Of the spec's time limit.
    std::string request_id;    // By default a new one, which still makes the retries one job.
  };
  // Returns the job's id.
  absl::StatusOr<std::string> Submit(const Dataset& dataset, const v1::JobSpec& spec) const;
  absl::StatusOr<std::string> Submit(const Dataset& dataset, const v1::JobSpec& spec,
                                     SubmitOptions options) const;
  // The same for a data set that the coordinator already has, by its hash.
  absl::StatusOr<std::string> Submit(const std::string& dataset, const v1::JobSpec& spec,
                                     SubmitOptions options) const;

  absl::StatusOr<v1::ListJobsResponse> ListJobs(const v1::ListJobsRequest& request = {}) const;
  absl::StatusOr<v1::ListWorkersResponse> ListWorkers() const;
  absl::StatusOr<v1::JobStatus> Get(const std::string& job) const;
  absl::StatusOr<std::vector<v1::IterationReport>> Reports(const std::string& job) const;

  // Returns the status in which the job ended. Until then `observer` gets every report once, and a
  // status several times a second. An error from it ends the wait.
  using Observer = std::function<absl::Status(const v1::JobUpdate&)>;
  absl::StatusOr<v1::JobStatus> Wait(const std::string& job, const Observer& observer = {}) const;
  struct WaitOptions {
    bool with_activity = false;  // The observer also gets what the job's slots are doing.
    std::stop_token stop;        // Ends the wait with Cancelled, and leaves the job as it is.
  };
  absl::StatusOr<v1::JobStatus> Wait(const std::string& job, const Observer& observer,
                                     const WaitOptions& options) const;

  absl::StatusOr<v1::JobStatus> Cancel(const std::string& job) const;
  absl::StatusOr<v1::JobStatus> Resume(v1::ResumeJobRequest request) const;
  absl::Status Delete(const std::string& job) const;

  // The bytes of a model file, for the best model so far.
  absl::StatusOr<Blob> Download(const std::string& job) const;

  // For a job that has ended with a model.
  absl::StatusOr<v1::Task> GetReviewTask(const std::string& job) const;
  // One that the review needs, if the model has none, or that the entries name.
  absl::StatusOr<Blob> DownloadBlob(const std::string& job, const std::string& hash) const;

  // For a job whose status has a question.
  absl::StatusOr<v1::Entries> GetEntries(const std::string& job) const;
  absl::Status Answer(const v1::UserAnswer& answer) const;

  // These need an administrator's token.
  absl::StatusOr<v1::CreateTokenResponse> CreateToken(const std::string& user,
                                                      v1::TokenInfo::Role role) const;
  absl::StatusOr<v1::TokenList> ListTokens() const;
  absl::StatusOr<v1::TokenList> RevokeTokens(const std::string& id_or_user) const;

 private:
  class Patience;

  absl::StatusOr<std::string> Submit(const std::string& dataset, const v1::JobSpec& spec,
                                     const SubmitOptions& options, Patience& patience) const;

  template <typename Method, typename Request>
  absl::StatusOr<Blob> Fetch(Method method, Request request) const;

  Channel channel_;
  OutageObserver on_outage_;
};

}  // namespace accrete

#endif  // ACCRETE_CLIENT_CPP_CLIENT_H_
