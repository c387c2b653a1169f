#include "worker/parameter_client.h"

#include <grpcpp/completion_queue.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "accrete/v1/parameters.grpc.pb.h"
#include "base/clock.h"
#include "base/status.h"
#include "proto/rpc/channel.h"
#include "proto/rpc/parameters.h"
#include "proto/rpc/retry.h"

namespace accrete {
namespace {

using Stub = v1::ParameterService::Stub;
using Floats = google::protobuf::RepeatedField<float>;

// For one call, on top of the lease's patience.
constexpr double kSlowestBytesPerSecond = 2e6;

template <typename Request, typename Response>
using Method = std::unique_ptr<grpc::ClientAsyncResponseReader<Response>> (Stub::*)(
    grpc::ClientContext*, const Request&, grpc::CompletionQueue*);

class ParameterClient : public ParameterGroup {
 public:
  ParameterClient(const v1::Replica& replica, ServerDialer dialer, TaskHost& host)
      : replica_(replica),
        dialer_(std::move(dialer)),
        host_(host),
        stubs_(replica.servers_size()) {}

  int replicas() const override { return replica_.replicas(); }
  bool is_synchronous() const override { return replica_.staleness() == 0; }

  absl::Status Open(const Layout& layout, std::span<const float> parameters,
                    const Averages& averages) override {
    size_ = parameters.size();
    if (size_ > kLargestShard * stubs_.size()) {
      return BadInput("the net has ", size_, " parameters, and a server takes ", kLargestShard,
                      "; use more servers");
    }
    std::vector<v1::OpenRequest> requests(stubs_.size());
    for (size_t shard = 0; shard < stubs_.size(); ++shard) {
      v1::OpenRequest& request = requests[shard] = Describe(layout, shard);
      v1::ShardState& state = *request.mutable_state();
      state.set_steps(averages.steps);
      Cut(parameters, shard, *state.mutable_parameters());
      if (averages.means.size() != size_ || averages.squares.size() != size_) continue;
      Cut(averages.means, shard, *state.mutable_means());
      Cut(averages.squares, shard, *state.mutable_squares());
    }
    return Call(&Stub::AsyncOpen, requests).status();
  }

  absl::StatusOr<Turn> Claim(double time_used) override {
    v1::ClaimRequest request;
    request.set_time_used(time_used);
    if (has_pushed_) *request.mutable_done() = turn_.part();
    ASSIGN_OR_RETURN(const std::vector<v1::Turn> turns, Call(&Stub::AsyncClaim, {request}));
    turn_ = turns.front();
    has_pushed_ = false;
    Turn turn{std::nullopt, turn_.steps(), turn_.leads(), turn_.time_used(), turn_.notes_steps()};
    if (turn_.has_part()) turn.part = Part{turn_.part().step(), turn_.part().index()};
    return turn;
  }

  absl::Status Pull(std::span<float> parameters, Averages* averages) override {
    v1::PullRequest request;
    request.set_steps(turn_.steps());
    request.set_with_averages(averages != nullptr);
    ASSIGN_OR_RETURN(const std::vector<v1::ShardState> states,
                     Call(&Stub::AsyncPull, std::vector(stubs_.size(), request)));
    if (averages != nullptr)
      *averages = {turn_.steps(), std::vector<float>(size_), std::vector<float>(size_)};
    for (size_t shard = 0; shard < states.size(); ++shard) {
      RETURN_IF_ERROR(Paste(states[shard].parameters(), shard, parameters));
      if (averages == nullptr) continue;
      RETURN_IF_ERROR(Paste(states[shard].means(), shard, averages->means));
      RETURN_IF_ERROR(Paste(states[shard].squares(), shard, averages->squares));
    }
    return absl::OkStatus();
  }

  absl::Status Push(std::span<const float> gradients, double rate_factor) override {
    pushes_.resize(stubs_.size());
    for (size_t shard = 0; shard < stubs_.size(); ++shard) {
      *pushes_[shard].mutable_part() = turn_.part();
      pushes_[shard].set_rate_factor(rate_factor);
      Cut(gradients, shard, *pushes_[shard].mutable_gradient());
    }
    RETURN_IF_ERROR(Call(&Stub::AsyncPush, pushes_).status());
    has_pushed_ = true;
    return absl::OkStatus();
  }

  absl::Status KeepNotes(int64_t steps, const Blob& checkpoint) override {
    std::vector<v1::Notes> notes(1);
    notes[0].set_steps(steps);
    notes[0].set_checkpoint(std::string(checkpoint.bytes()));
    return Call(&Stub::AsyncKeepNotes, notes).status();
  }

  absl::StatusOr<Blob> GetNotes() override {
    ASSIGN_OR_RETURN(std::vector<v1::Notes> notes,
                     Call(&Stub::AsyncGetNotes, std::vector<v1::GetNotesRequest>(1)));
    return Blob::Own(std::move(*notes[0].mutable_checkpoint()));
  }

 private:
  size_t StartOf(size_t shard) const { return size_ * shard / stubs_.size(); }

  void Cut(std::span<const float> whole, size_t shard, Floats& run) const {
    run.Assign(whole.data() + StartOf(shard), whole.data() + StartOf(shard + 1));
  }

  absl::Status Paste(const Floats& run, size_t shard, std::span<float> whole) const {
    if (std::cmp_not_equal(run.size(), StartOf(shard + 1) - StartOf(shard)))
      return Blame(shard, "it holds another net's shard");
    std::ranges::copy(run, whole.data() + StartOf(shard));
    return absl::OkStatus();
  }

  v1::OpenRequest Describe(const Layout& layout, size_t shard) const {
    v1::OpenRequest request;
    *request.mutable_optimizer() = layout.optimizer;
    request.set_total_steps(layout.total_steps);
    request.set_parts_per_step(layout.parts_per_step);
    request.set_staleness(replica_.staleness());
    for (const Plan::Segment& segment : layout.segments) {
      const size_t begin = std::max(segment.offset, StartOf(shard));
      const size_t end = std::min(segment.offset + segment.size, StartOf(shard + 1));
      if (begin >= end) continue;
      v1::OpenRequest::Segment& overlap = *request.add_segments();
      overlap.set_size(end - begin);
      overlap.set_decays(segment.decays);
      overlap.set_haste(segment.haste);
    }
    return request;
  }

  const v1::Replica::Server& ServerOf(size_t shard) const {
    return replica_.servers(static_cast<int>(shard));
  }

  absl::Status Blame(size_t shard, absl::string_view cause) const {
    return absl::UnavailableError(absl::StrCat(
        "the parameter server at ", ServerOf(shard).address(),
        " has failed; check that workers can reach its --listen and --advertise (", cause, ")"));
  }

  Stub& StubOf(size_t shard) {
    if (stubs_[shard] != nullptr) return *stubs_[shard];
    const v1::Replica::Server& server = ServerOf(shard);
    stubs_[shard] = std::make_unique<Stub>(
        dialer_
            ? dialer_(server.address())
            : Dial({server.address(), server.token(), server.certificate(), kParameterServerName},
                   kLargestShardMessage));
    return *stubs_[shard];
  }

  // Sends the first servers a request each, all at once.
  template <typename Request, typename Response>
  std::vector<grpc::Status> CallOnce(Method<Request, Response> method,
                                     const std::vector<Request>& requests,
                                     std::vector<Response>& responses) {
    const double seconds = replica_.patience_seconds() + 3.0 * sizeof(float) *
                                                             static_cast<double>(size_) /
                                                             kSlowestBytesPerSecond;
    std::vector<grpc::Status> outcomes(requests.size());
    std::vector<std::unique_ptr<grpc::ClientContext>> calls;
    for (size_t shard = 0; shard < requests.size(); ++shard) {
      calls.push_back(NewCall(ServerOf(shard).token(), seconds));
      (StubOf(shard).*method)(calls.back().get(), requests[shard], &queue_)
          ->Finish(&responses[shard], &outcomes[shard], this);
    }
    void* tag = nullptr;
    bool ok = false;
    for (size_t left = requests.size(); left > 0; --left) queue_.Next(&tag, &ok);
    return outcomes;
  }

  template <typename Request, typename Response>
  absl::StatusOr<std::vector<Response>> Call(Method<Request, Response> method,
                                             const std::vector<Request>& requests) {
    const double give_up_at = SteadySeconds() + replica_.patience_seconds();
    std::vector<Response> responses(requests.size());
    bool may_pass = true;
    const auto attempt = [&] {
      const std::vector<grpc::Status> outcomes = CallOnce(method, requests, responses);
      const auto failed = std::ranges::find_if_not(outcomes, &grpc::Status::ok);
      if (failed == outcomes.end()) return absl::OkStatus();
      const size_t shard = failed - outcomes.begin();
      if (IsLost(*failed)) stubs_[shard] = nullptr;  // A new channel has no pause to sit out.
      may_pass = IsLost(*failed) || failed->error_code() == grpc::UNAUTHENTICATED;
      return Blame(shard, failed->error_message());
    };
    const absl::Status outcome = Retry(attempt, [&](const absl::Status& /*failure*/) {
      return may_pass && SteadySeconds() < give_up_at && host_.order() < Order::kLeave;
    });
    if (outcome.ok()) return responses;
    return host_.order() < Order::kLeave ? outcome : absl::CancelledError("it was told to stop");
  }

  const v1::Replica& replica_;
  const ServerDialer dialer_;
  TaskHost& host_;
  grpc::CompletionQueue queue_;
  std::vector<std::unique_ptr<Stub>> stubs_;  // By shard. Null until it is dialled.
  size_t size_ = 0;
  v1::Turn turn_;
  bool has_pushed_ = false;
  std::vector<v1::PushRequest> pushes_;  // Kept for their memory.
};

}  // namespace

std::unique_ptr<ParameterGroup> ConnectServers(const v1::Replica& replica,
                                               const ServerDialer& dialer, TaskHost& host) {
  return std::make_unique<ParameterClient>(replica, dialer, host);
}

}  // namespace accrete
