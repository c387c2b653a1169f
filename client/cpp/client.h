#ifndef ACCRETE_CLIENT_CPP_CLIENT_H_
#define ACCRETE_CLIENT_CPP_CLIENT_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/services.grpc.pb.h"
#include "proto/rpc/channel.h"
#include "table/dataset.h"

namespace accrete {

// Runs jobs on a coordinator. services.proto lists each call's errors; all of them can also be
// Unavailable or Unauthenticated. Thread-safe.
//
//   ASSIGN_OR_RETURN(Client client, Client::Connect("state/client.json"));
//   ASSIGN_OR_RETURN(TextTable text, ReadTable({"train.csv"}, {spec.label()}));
//   ASSIGN_OR_RETURN(PreparedDataset prepared, PrepareDataset(text, spec));
//   ASSIGN_OR_RETURN(std::string job, client.Submit(prepared.dataset, spec));
//   RETURN_IF_ERROR(client.Wait(job).status());
//   ASSIGN_OR_RETURN(Blob model_file, client.Download(job));
class Client {
 public:
  static absl::StatusOr<Client> Connect(const std::string& connection_file);
  explicit Client(Channel channel);

  // Returns the job's id. The upload counts against the spec's time limit, and so do
  // `seconds_spent` before it.
  absl::StatusOr<std::string> Submit(const Dataset& dataset, const v1::JobSpec& spec,
                                     double seconds_spent = 0);
  // The same for a data set that the coordinator already has, by its hash.
  absl::StatusOr<std::string> Submit(const std::string& dataset, const v1::JobSpec& spec,
                                     double seconds_spent);

  absl::StatusOr<std::vector<v1::JobStatus>> List();
  absl::StatusOr<v1::JobStatus> Get(const std::string& job);
  absl::StatusOr<std::vector<v1::IterationReport>> Reports(const std::string& job);

  // Returns the status in which the job ended. Until then `observer` gets every report, and a
  // status several times a second.
  absl::StatusOr<v1::JobStatus> Wait(
      const std::string& job, const std::function<void(const v1::JobUpdate&)>& observer = {});
  absl::StatusOr<v1::JobStatus> Cancel(const std::string& job);

  // The bytes of a model file, for the best model so far.
  absl::StatusOr<Blob> Download(const std::string& job);

 private:
  template <typename Message>
  absl::StatusOr<std::vector<Message>> ReadAll(grpc::ClientReader<Message>& reader);

  Channel channel_;
  std::unique_ptr<v1::SearchService::Stub> stub_;
};

}  // namespace accrete

#endif  // ACCRETE_CLIENT_CPP_CLIENT_H_
