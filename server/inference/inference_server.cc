#include "server/inference/inference_server.h"

#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>
#include <utility>

#include "base/status.h"
#include "server/http/http_server.h"
#include "server/inference/engine.h"
#include "server/inference/grpc_service.h"
#include "server/inference/http_routes.h"
#include "server/inference/json_replies.h"
#include "server/listener.h"

namespace accrete {
namespace {

constexpr int kMostGrpcThreads = 512;
constexpr std::chrono::seconds kDrainTime(10);

}  // namespace

InferenceServer::InferenceServer() = default;

absl::StatusOr<std::unique_ptr<InferenceServer>> InferenceServer::Listen(
    const ServeOptions& options, const CertificateFiles& own, int threads) {
  ASSIGN_OR_RETURN(const Address address, At("--listen", Address::Parse(options.listen)));
  if (address.port == UINT16_MAX)
    return BadInput("--listen: gRPC takes the port after ", address.port, "; choose a lower one");
  std::unique_ptr<InferenceServer> server(new InferenceServer());
  std::optional<Certificate> certificate;
  if (!own.certificate.empty()) {
    ASSIGN_OR_RETURN(const Address dialed, Address::Parse(address.Dialable(0)));
    ASSIGN_OR_RETURN(Identity identity, ImportIdentity(own, dialed.BareHost()));
    certificate = std::move(identity.certificate);
    server->server_name_ = std::move(identity.server_name);
  } else if (!address.IsLoopback() && !options.insecure) {
    return BadInput(options.listen,
                    " is not loopback, so it needs TLS; give --certificate and --key, or "
                    "--insecure behind a gateway that encrypts and checks callers");
  }
  ASSIGN_OR_RETURN(server->engine_, Engine::Open(options, threads));

  server->http_ = std::make_unique<HttpServer>(options.max_request_bytes);
  AddInferenceRoutes(*server->engine_, *server->http_);
  ASSIGN_OR_RETURN(const int port, server->http_->Start(address, certificate));
  server->http_address_ = address.Dialable(port);
  const std::string next = absl::StrCat(address.host, ":", address.port == 0 ? 0 : port + 1);
  RETURN_IF_ERROR(At("gRPC takes the port after HTTP's", server->StartGrpc(next, certificate)));
  return server;
}

absl::Status InferenceServer::StartGrpc(const std::string& listen,
                                        const std::optional<Certificate>& certificate) {
  ASSIGN_OR_RETURN(Listener listener, Listener::Parse(listen, ""));
  grpc::EnableDefaultHealthCheckService(true);
  grpc::ServerBuilder builder;
  if (engine_->options().insecure) {
    listener.AddUnguardedTo(builder);
  } else {
    listener.AddTo(
        builder, certificate, [this](absl::string_view token) { return engine_->Admit(token); },
        InferenceHealthCalls());
  }
  service_ = MakeInferenceService(*engine_);
  builder.RegisterService(service_.get());
  builder.SetMaxReceiveMessageSize(static_cast<int>(engine_->options().max_request_bytes));
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMostGrpcThreads));
  grpc_ = builder.BuildAndStart();
  if (grpc_ == nullptr) return listener.CannotListen();
  grpc_address_ = listener.Dialable();
  return absl::OkStatus();
}

InferenceServer::~InferenceServer() {
  if (http_ != nullptr) http_->Drain();
  if (grpc_ != nullptr) grpc_->Shutdown(std::chrono::system_clock::now() + kDrainTime);
}

std::vector<InferenceServer::Offer> InferenceServer::Offers() const {
  std::vector<Offer> offers;
  for (const std::shared_ptr<const ServedModel>& model : engine_->models())
    offers.push_back({model->name(), model->version(), ExampleRequest(*model)});
  return offers;
}

}  // namespace accrete
