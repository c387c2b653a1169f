#include "server/parameter_server.h"

#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>
#include <optional>
#include <utility>

#include "accrete/v1/parameters.grpc.pb.h"
#include "accrete/v1/services.grpc.pb.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/secret.h"
#include "base/status.h"
#include "proto/rpc/parameters.h"
#include "server/listener.h"
#include "server/services/gate.h"

namespace accrete {
namespace {

using grpc::ServerContext;

// A new replica waits for the next roster.
constexpr double kAttendSeconds = 0.1;
constexpr double kCallSeconds = 8;
// A replica looks at its orders in between.
constexpr double kClaimSeconds = 0.1;

template <typename Response>
grpc::Status Answer(absl::StatusOr<Response> answer, Response* response) {
  if (!answer.ok()) return ToGrpc(answer.status());
  *response = *std::move(answer);
  return grpc::Status::OK;
}

class ParameterService : public v1::ParameterService::Service {
 public:
  explicit ParameterService(ShardHost& host) : host_(host) {}

  grpc::Status Open(ServerContext* context, const v1::OpenRequest* request,
                    v1::OpenResponse* /*response*/) override {
    return ToGrpc(host_.Open(TokenOf(context), *request));
  }

  grpc::Status Claim(ServerContext* context, const v1::ClaimRequest* request,
                     v1::Turn* turn) override {
    return Answer(host_.Claim(TokenOf(context), *request, kClaimSeconds), turn);
  }

  grpc::Status Pull(ServerContext* context, const v1::PullRequest* request,
                    v1::ShardState* state) override {
    return Answer(host_.Pull(TokenOf(context), *request), state);
  }

  grpc::Status Push(ServerContext* context, const v1::PushRequest* request,
                    v1::PushResponse* /*response*/) override {
    return ToGrpc(host_.Push(TokenOf(context), *request));
  }

  grpc::Status KeepNotes(ServerContext* context, const v1::Notes* notes,
                         v1::KeepNotesResponse* /*response*/) override {
    return ToGrpc(host_.KeepNotes(TokenOf(context), *notes));
  }

  grpc::Status GetNotes(ServerContext* context, const v1::GetNotesRequest* /*request*/,
                        v1::Notes* notes) override {
    return Answer(host_.GetNotes(TokenOf(context)), notes);
  }

 private:
  ShardHost& host_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ParameterServer>> ParameterServer::Listen(
    const std::string& listen, const std::string& advertise) {
  ASSIGN_OR_RETURN(Listener listener, Listener::Parse(listen, advertise));
  ASSIGN_OR_RETURN(const Certificate certificate, MakeCertificate(kParameterServerName));
  std::unique_ptr<ParameterServer> server(new ParameterServer());
  grpc::ServerBuilder builder;
  listener.AddTo(builder, certificate, [&host = server->host_](absl::string_view token) {
    return host.Authenticate(token);
  });
  server->Start(builder);
  if (server->server_ == nullptr) return listener.CannotListen();
  server->self_.set_address(listener.Dialable());
  server->self_.set_certificate(certificate.certificate);
  return server;
}

absl::StatusOr<std::unique_ptr<ParameterServer>> ParameterServer::InProcess() {
  std::unique_ptr<ParameterServer> server(new ParameterServer());
  grpc::ServerBuilder builder;
  server->Start(builder);
  if (server->server_ == nullptr)
    return absl::InternalError("gRPC could not start a server in this process");
  server->self_.set_address("local-" + RandomHex(4));
  server->self_.set_certificate("none");
  return server;
}

ParameterServer::ParameterServer() : service_(std::make_unique<ParameterService>(host_)) {}

ParameterServer::~ParameterServer() {
  if (server_ != nullptr) server_->Shutdown(std::chrono::system_clock::now());
}

void ParameterServer::Start(grpc::ServerBuilder& builder) {
  builder.RegisterService(service_.get());
  builder.SetMaxReceiveMessageSize(kLargestShardMessage);
  KeepIdleThreads(builder);
  server_ = builder.BuildAndStart();
}

std::shared_ptr<grpc::Channel> ParameterServer::Connect() const {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kLargestShardMessage);
  return server_->InProcessChannel(arguments);
}

absl::Status ParameterServer::Run(const Channel& coordinator, const std::stop_token& stop) {
  std::optional<bool> connected;
  do {
    const absl::StatusOr<v1::Roster> roster =
        coordinator.Call(&v1::RosterService::Stub::Attend, self_, kCallSeconds, stop);
    if (IsRefusal(roster.status()) || absl::IsInvalidArgument(roster.status()))
      return roster.status();
    if (roster.ok()) host_.Follow(*roster);
    if (!stop.stop_requested() && std::exchange(connected, roster.ok()) != roster.ok()) {
      Log(roster.ok() ? "server_connected" : "server_waits",
          {{"detail", std::string(roster.status().message())}});
    }
  } while (Sleep(kAttendSeconds, stop));

  v1::AttendRequest last = self_;
  last.set_leaving(true);
  // If that is lost, the coordinator soon notices the silence.
  if (connected == true)
    coordinator.Call(&v1::RosterService::Stub::Attend, last, kCallSeconds).IgnoreError();
  return absl::OkStatus();
}

}  // namespace accrete
