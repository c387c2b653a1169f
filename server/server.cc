#include "server/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>
#include <utility>

#include "base/status.h"
#include "grpc/health/v1/health.pb.h"
#include "server/listener.h"
#include "server/services/gate.h"
#include "server/services/services.h"

namespace accrete {
namespace {

constexpr double kTickSeconds = 0.02;

void AddStandardServices() {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::health::v1::HealthCheckRequest::descriptor();  // Links it in, for reflection to find.
}

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Listen(const Options& options) {
  ASSIGN_OR_RETURN(Listener listener, Listener::Parse(options.listen, options.advertise));
  ASSIGN_OR_RETURN(State state, State::Open(options.state_folder, options.coordinator));
  ASSIGN_OR_RETURN(const Identity identity, LoadIdentity(options.state_folder, options.certificate,
                                                         listener.advertised().BareHost()));
  std::unique_ptr<Server> server(new Server(std::move(state)));
  Coordinator& coordinator = server->coordinator();
  RETURN_IF_ERROR(AdmitConnectionFiles(options.state_folder, coordinator.keyring()));
  if (!options.metrics.empty()) {
    ASSIGN_OR_RETURN(server->metrics_,
                     At("--metrics", MetricsEndpoint::Listen(options.metrics, identity.certificate,
                                                             coordinator)));
  }

  AddStandardServices();
  grpc::ServerBuilder builder;
  listener.AddTo(builder, identity.certificate,
                 [&keyring = coordinator.keyring()](absl::string_view token) {
                   return Authenticate(keyring, token).status();
                 });
  if (!server->Start(builder)) return listener.CannotListen();
  server->address_ = listener.Dialable();
  server->certificate_ = identity.certificate;
  const auto write_files = [&] {
    return WriteConnectionFiles(options.state_folder, coordinator.keyring(), identity,
                                server->address_);
  };
  absl::Status written = write_files();
  // Nobody could delete a job without them.
  if (absl::IsResourceExhausted(written) && coordinator.store().ReleaseReserve())
    written = write_files();
  RETURN_IF_ERROR(written);
  return server;
}

absl::StatusOr<std::unique_ptr<Server>> Server::InProcess(State state) {
  std::unique_ptr<Server> server(new Server(std::move(state)));
  grpc::ServerBuilder builder;
  if (!server->Start(builder))
    return absl::InternalError("gRPC could not start a server in this process");
  return server;
}

Server::Server(State state) : state_(std::move(state)) {
  for (const auto make : {MakeSearchService, MakeWorkService, MakeRosterService, MakeTokenService})
    services_.push_back(make(coordinator()));
}

Server::~Server() {
  coordinator().dispatcher().Close();
  if (server_ != nullptr) server_->Shutdown(std::chrono::system_clock::now());
}

Channel Server::Connect(const std::string& user, v1::TokenInfo::Role role) const {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kLargestMessage);
  return {server_->InProcessChannel(arguments), coordinator().keyring().Lend(user, role)};
}

bool Server::Start(grpc::ServerBuilder& builder) {
  for (const std::unique_ptr<grpc::Service>& service : services_)
    builder.RegisterService(service.get());
  builder.SetMaxReceiveMessageSize(kLargestMessage);
  server_ = builder.BuildAndStart();
  if (server_ == nullptr) return false;
  ticker_ = std::jthread([this](const std::stop_token& stop) {
    while (Sleep(kTickSeconds, stop)) coordinator().Tick();
  });
  return true;
}

}  // namespace accrete
