#include "client/cpp/client.h"

#include <utility>

#include "base/clock.h"
#include "base/status.h"

#include "proto/rpc/chunks.h"

namespace accrete {
namespace {

constexpr double kCallSeconds = 30;

v1::JobName Named(const std::string& job) {
  v1::JobName name;
  name.set_id(job);
  return name;
}

}  // namespace

absl::StatusOr<Client> Client::Connect(const std::string& connection_file) {
  ASSIGN_OR_RETURN(Channel channel, Channel::Open(connection_file));
  return Client(std::move(channel));
}

Client::Client(Channel channel)
    : channel_(std::move(channel)), stub_(v1::SearchService::NewStub(channel_.transport)) {}

absl::StatusOr<std::string> Client::Submit(const Dataset& dataset, const v1::JobSpec& spec,
                                           double seconds_spent) {
  const double start = SteadySeconds();
  v1::BlobName uploaded;
  const auto upload = channel_.NewCall();
  const auto writer = stub_->UploadDataset(upload.get(), &uploaded);
  WriteChunks(PackDataset(dataset), *writer);
  writer->WritesDone();
  RETURN_IF_ERROR(channel_.Outcome(writer->Finish()));
  return Submit(uploaded.hash(), spec, seconds_spent + SteadySeconds() - start);
}

absl::StatusOr<std::string> Client::Submit(const std::string& dataset, const v1::JobSpec& spec,
                                           double seconds_spent) {
  v1::SubmitJobRequest request;
  *request.mutable_spec() = spec;
  request.set_dataset(dataset);
  request.set_seconds_spent(seconds_spent);
  v1::JobStatus status;
  RETURN_IF_ERROR(channel_.Outcome(stub_->SubmitJob(channel_.NewCall().get(), request, &status)));
  return status.id();
}

absl::StatusOr<std::vector<v1::JobStatus>> Client::List() {
  const auto call = channel_.NewCall(kCallSeconds);
  return ReadAll(*stub_->ListJobs(call.get(), {}));
}

absl::StatusOr<v1::JobStatus> Client::Get(const std::string& job) {
  v1::JobStatus status;
  RETURN_IF_ERROR(
      channel_.Outcome(stub_->GetJob(channel_.NewCall(kCallSeconds).get(), Named(job), &status)));
  return status;
}

absl::StatusOr<std::vector<v1::IterationReport>> Client::Reports(const std::string& job) {
  const auto call = channel_.NewCall(kCallSeconds);
  return ReadAll(*stub_->GetReports(call.get(), Named(job)));
}

absl::StatusOr<v1::JobStatus> Client::Wait(
    const std::string& job, const std::function<void(const v1::JobUpdate&)>& observer) {
  const auto call = channel_.NewCall();
  const auto reader = stub_->WatchJob(call.get(), Named(job));
  v1::JobStatus last;
  for (v1::JobUpdate update; reader->Read(&update);) {
    if (update.has_status()) last = update.status();
    if (observer) observer(update);
  }
  RETURN_IF_ERROR(channel_.Outcome(reader->Finish()));
  return last;
}

absl::StatusOr<v1::JobStatus> Client::Cancel(const std::string& job) {
  v1::JobStatus status;
  RETURN_IF_ERROR(channel_.Outcome(
      stub_->CancelJob(channel_.NewCall(kCallSeconds).get(), Named(job), &status)));
  return status;
}

absl::StatusOr<Blob> Client::Download(const std::string& job) {
  const auto call = channel_.NewCall();
  const auto reader = stub_->DownloadModel(call.get(), Named(job));
  Blob model = ReadChunks(*reader).blob;
  RETURN_IF_ERROR(channel_.Outcome(reader->Finish()));
  return model;
}

template <typename Message>
absl::StatusOr<std::vector<Message>> Client::ReadAll(grpc::ClientReader<Message>& reader) {
  std::vector<Message> messages;
  for (Message message; reader.Read(&message);) messages.push_back(message);
  RETURN_IF_ERROR(channel_.Outcome(reader.Finish()));
  return messages;
}

}  // namespace accrete
