#include "server/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>
#include <utility>

#include "base/status.h"
#include "grpc/health/v1/health.pb.h"
#include "server/address.h"
#include "server/services/gate.h"
#include "server/services/services.h"

namespace accrete {
namespace {

constexpr double kTickSeconds = 0.02;
constexpr int kMostCallsPerConnection = 512;
constexpr int kWindowBytes = 4 << 20;

void AddStandardServices() {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::health::v1::HealthCheckRequest::descriptor();  // Links it in, for reflection to find.
}

std::shared_ptr<grpc::ServerCredentials> Credentials(const Certificate& certificate,
                                                     const Keyring& keyring) {
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({certificate.private_key, certificate.certificate});
  std::shared_ptr<grpc::ServerCredentials> credentials = grpc::SslServerCredentials(tls);
  credentials->SetAuthMetadataProcessor(MakeDoorman(keyring));
  return credentials;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Listen(const Options& options) {
  RETURN_IF_ERROR(At("--listen", Address::Parse(options.listen).status()));
  ASSIGN_OR_RETURN(
      const Address advertised,
      At("--advertise",
         Address::Parse(options.advertise.empty() ? options.listen : options.advertise)));
  ASSIGN_OR_RETURN(State state, State::Open(options.state_folder, options.coordinator));
  ASSIGN_OR_RETURN(const Identity identity,
                   LoadIdentity(options.state_folder, options.certificate, advertised.BareHost()));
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
  int port = 0;
  builder.AddListeningPort(options.listen, Credentials(identity.certificate, coordinator.keyring()),
                           &port);
  // A second server could otherwise bind the same port and take half the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // gRPC would otherwise widen a fast sender's window until it buffers a hundred megabytes.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kWindowBytes);
  // This also bounds the streams of health and reflection, which no Gate counts.
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMostCallsPerConnection);
  // Pings in both directions end the streams of a machine that has vanished.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 10'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  if (!server->Start(builder)) {
    return absl::UnavailableError(absl::StrCat(
        "cannot listen on ", options.listen,
        "; the port may be taken or the address not this machine's. Choose another with --listen"));
  }
  server->address_ = advertised.Dialable(port);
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
  for (const auto make : {MakeSearchService, MakeWorkService, MakeTokenService})
    services_.push_back(make(coordinator()));
}

Server::~Server() {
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
