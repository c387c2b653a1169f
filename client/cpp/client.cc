#include "client/cpp/client.h"

#include <limits>
#include <optional>

#include "accrete/v1/services.grpc.pb.h"
#include "base/secret.h"
#include "base/status.h"
#include "proto/rpc/retry.h"
#include "proto/rpc/transfer.h"

namespace accrete {
namespace {

using Stub = v1::SearchService::Stub;
using TokenStub = v1::TokenService::Stub;

constexpr double kCallSeconds = 30;
// An address that has never answered is more likely wrong than away.
constexpr double kPatienceAtFirst = 10;
constexpr double kPatience = 300;

v1::JobName Named(const std::string& job) {
  v1::JobName name;
  name.set_id(job);
  return name;
}

std::string OrNew(const std::string& request_id) {
  return request_id.empty() ? RandomHex(16) : request_id;
}

}  // namespace

// Repeats calls that do not get through, for a while after the coordinator was last heard.
class Client::Patience {
 public:
  explicit Patience(const OutageObserver& on_outage, double seconds = kPatienceAtFirst)
      : on_outage_(on_outage), seconds_(seconds) {}

  void Heard() {
    seconds_ = std::max(seconds_, kPatience);
    away_since_.reset();
  }

  template <typename Attempt>
  auto Insist(Attempt attempt, const std::stop_token& stop = {}) {
    const auto is_worth_retrying = [this](const absl::Status& failure) {
      if (!absl::IsUnavailable(failure)) return false;
      if (!away_since_ && on_outage_) on_outage_(failure);
      if (!away_since_) away_since_ = SteadySeconds();
      return SteadySeconds() < *away_since_ + seconds_;
    };
    return Retry(attempt, is_worth_retrying, stop);
  }

 private:
  const OutageObserver& on_outage_;
  double seconds_;
  std::optional<double> away_since_;
};

absl::StatusOr<Client> Client::Connect(const std::string& connection_file,
                                       OutageObserver on_outage) {
  ASSIGN_OR_RETURN(Channel channel, Channel::Open(connection_file));
  return Client(std::move(channel), std::move(on_outage));
}

absl::StatusOr<std::string> Client::Submit(const Dataset& dataset, const v1::JobSpec& spec) const {
  return Submit(dataset, spec, SubmitOptions());
}

absl::StatusOr<std::string> Client::Submit(const Dataset& dataset, const v1::JobSpec& spec,
                                           SubmitOptions options) const {
  options.request_id = OrNew(options.request_id);
  const Blob packed = PackDataset(dataset);
  const v1::UploadRequest::Start start = Announce(packed);
  Patience patience(on_outage_);
  const auto upload = [&] {
    Stub stub(channel_.transport());
    const auto call = channel_.NewCall();
    return channel_.Outcome(
        SendBlob(*stub.UploadDataset(call.get()), start, packed, [&] { patience.Heard(); }));
  };
  // A power cut can spoil the part that was uploaded before it, and a `delete` can take away a
  // table that the upload found there. Either is mended by one more upload.
  absl::StatusOr<std::string> job;
  for (int tries = 0; tries < 2; ++tries) {
    const absl::Status uploaded = patience.Insist(upload);
    job = uploaded.ok() ? Submit(start.hash(), spec, options, patience) : uploaded;
    if (!absl::IsInvalidArgument(uploaded) && !absl::IsNotFound(job.status())) break;
  }
  return job;
}

absl::StatusOr<std::string> Client::Submit(const std::string& dataset, const v1::JobSpec& spec,
                                           SubmitOptions options) const {
  options.request_id = OrNew(options.request_id);
  Patience patience(on_outage_);
  return Submit(dataset, spec, options, patience);
}

absl::StatusOr<std::string> Client::Submit(const std::string& dataset, const v1::JobSpec& spec,
                                           const SubmitOptions& options, Patience& patience) const {
  v1::SubmitJobRequest request;
  *request.mutable_spec() = spec;
  request.set_dataset(dataset);
  request.set_seconds_spent(options.seconds_spent);
  request.set_request_id(options.request_id);
  const absl::StatusOr<v1::JobStatus> status =
      patience.Insist([&] { return channel_.Call(&Stub::SubmitJob, request, kCallSeconds); });
  if (absl::IsUnavailable(status.status())) {
    return absl::UnavailableError(
        absl::StrCat(status.status().message(), ". The job may have arrived; a submit with ",
                     "--request-id ", options.request_id, " will not make a second"));
  }
  RETURN_IF_ERROR(status.status());
  return status->id();
}

absl::StatusOr<v1::ListJobsResponse> Client::ListJobs(const v1::ListJobsRequest& request) const {
  return channel_.Call(&Stub::ListJobs, request, kCallSeconds);
}

absl::StatusOr<v1::ListWorkersResponse> Client::ListWorkers() const {
  return channel_.Call(&Stub::ListWorkers, v1::ListWorkersRequest(), kCallSeconds);
}

absl::StatusOr<v1::JobStatus> Client::Get(const std::string& job) const {
  return channel_.Call(&Stub::GetJob, Named(job), kCallSeconds);
}

absl::StatusOr<std::vector<v1::IterationReport>> Client::Reports(const std::string& job) const {
  Stub stub(channel_.transport());
  const auto call = channel_.NewCall();
  const auto reader = stub.GetReports(call.get(), Named(job));
  std::vector<v1::IterationReport> reports;
  for (v1::IterationReport report; reader->Read(&report);) reports.push_back(report);
  RETURN_IF_ERROR(channel_.Outcome(reader->Finish()));
  return reports;
}

absl::StatusOr<v1::JobStatus> Client::Wait(const std::string& job, const Observer& observer) const {
  return Wait(job, observer, WaitOptions());
}

absl::StatusOr<v1::JobStatus> Client::Wait(const std::string& job, const Observer& observer,
                                           const WaitOptions& options) const {
  v1::WatchJobRequest request;
  request.set_id(job);
  if (options.with_activity) request.mutable_activity_from();
  v1::JobStatus last;
  Patience patience(on_outage_, std::numeric_limits<double>::infinity());
  const absl::Status stopped = absl::CancelledError("the wait was interrupted; the job goes on");
  const auto watch = [&] {
    Stub stub(channel_.transport());
    const auto call = channel_.NewCall();
    const std::stop_callback cancel(options.stop, [&] { call->TryCancel(); });
    const auto take = [&](const v1::JobUpdate& update) {
      patience.Heard();
      if (update.has_status()) last = update.status();
      if (update.has_report()) request.set_first_iteration(update.report().iteration() + 1);
      if (update.has_activity()) *request.mutable_activity_from() = update.activity().next();
      return observer ? observer(update) : absl::OkStatus();
    };
    const grpc::Status ended = ReadStream(*stub.WatchJob(call.get(), request), *call, take);
    return options.stop.stop_requested() ? stopped : channel_.Outcome(ended);
  };
  const absl::Status watched = patience.Insist(watch, options.stop);
  if (!watched.ok()) return options.stop.stop_requested() ? stopped : watched;
  return last;
}

absl::StatusOr<v1::JobStatus> Client::Cancel(const std::string& job) const {
  return channel_.Call(&Stub::CancelJob, Named(job), kCallSeconds);
}

absl::StatusOr<v1::JobStatus> Client::Resume(v1::ResumeJobRequest request) const {
  request.set_request_id(OrNew(request.request_id()));
  return Patience(on_outage_).Insist([&] {
    return channel_.Call(&Stub::ResumeJob, request, kCallSeconds);
  });
}

absl::Status Client::Delete(const std::string& job) const {
  return channel_.Call(&Stub::DeleteJob, Named(job), kCallSeconds).status();
}

template <typename Method, typename Request>
absl::StatusOr<Blob> Client::Fetch(Method method, Request request) const {
  std::string bytes;
  Patience patience(on_outage_);
  const auto take = [&](const v1::Chunk& chunk) {
    patience.Heard();
    bytes.reserve(chunk.size());
    bytes.resize(chunk.offset());
    bytes += chunk.data();
    *request.mutable_bookmark() = BookmarkAfter(chunk);
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(patience.Insist([&] {
    Stub stub(channel_.transport());
    const auto call = channel_.NewCall();
    return channel_.Outcome(ReadStream(*(stub.*method)(call.get(), request), *call, take));
  }));
  return Blob::Own(std::move(bytes));
}

absl::StatusOr<Blob> Client::Download(const std::string& job) const {
  v1::DownloadModelRequest request;
  request.set_id(job);
  return Fetch(&Stub::DownloadModel, request);
}

absl::StatusOr<v1::Task> Client::GetReviewTask(const std::string& job) const {
  return channel_.Call(&Stub::GetReviewTask, Named(job), kCallSeconds);
}

absl::StatusOr<v1::Entries> Client::GetEntries(const std::string& job) const {
  return channel_.Call(&Stub::GetEntries, Named(job), kCallSeconds);
}

absl::StatusOr<Blob> Client::DownloadBlob(const std::string& job, const std::string& hash) const {
  v1::DownloadBlobRequest request;
  request.set_id(job);
  request.set_hash(hash);
  return Fetch(&Stub::DownloadBlob, request);
}

absl::Status Client::Answer(const v1::UserAnswer& answer) const {
  return Patience(on_outage_, kPatience)
      .Insist([&] { return channel_.Call(&Stub::AnswerQuestion, answer, kCallSeconds); })
      .status();
}

absl::StatusOr<v1::CreateTokenResponse> Client::CreateToken(const std::string& user,
                                                            v1::TokenInfo::Role role) const {
  v1::CreateTokenRequest request;
  request.set_user(user);
  request.set_role(role);
  return channel_.Call(&TokenStub::CreateToken, request, kCallSeconds);
}

absl::StatusOr<v1::TokenList> Client::ListTokens() const {
  return channel_.Call(&TokenStub::ListTokens, v1::ListTokensRequest(), kCallSeconds);
}

absl::StatusOr<v1::TokenList> Client::RevokeTokens(const std::string& id_or_user) const {
  v1::RevokeTokensRequest request;
  request.set_name(id_or_user);
  return channel_.Call(&TokenStub::RevokeTokens, request, kCallSeconds);
}

}  // namespace accrete
