#include "server/metrics_endpoint.h"

#include <utility>

#include "base/status.h"
#include "server/address.h"
#include "server/http/http_server.h"
#include "server/services/gate.h"

namespace accrete {
namespace {

constexpr int kMostConnections = 8;

void Answer(Coordinator& coordinator, const httplib::Request& request,
            httplib::Response& response) {
  const absl::Status refusal =
      Authorize(coordinator.keyring(), TokenIn(request.get_header_value("Authorization")),
                v1::TokenInfo::MONITOR)
          .status();
  if (!refusal.ok()) {
    response.status = absl::IsUnauthenticated(refusal) ? 401 : 403;
    response.set_header("WWW-Authenticate", "Bearer");
    response.set_content(absl::StrCat(refusal.message(), "\n"), "text/plain");
  } else if (request.path == "/metrics") {
    response.set_content(coordinator.RenderMetrics(), "text/plain; version=0.0.4");
  } else {
    response.status = 404;
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<MetricsEndpoint>> MetricsEndpoint::Listen(
    const std::string& listen, const Certificate& certificate, Coordinator& coordinator) {
  ASSIGN_OR_RETURN(const Address address, Address::Parse(listen));
  auto server = std::make_unique<HttpServer>(/*max_body_bytes=*/0, kMostConnections);
  server->set_pre_routing_handler([&](const auto& request, auto& response) {
    // Answering before routing reads no body, so the connection cannot be used again.
    response.set_header("Connection", "close");
    Answer(coordinator, request, response);
    return httplib::Server::HandlerResponse::Handled;
  });
  ASSIGN_OR_RETURN(const std::string origin,
                   server->StartWithTlsBeyondLoopback(address, certificate));
  return std::unique_ptr<MetricsEndpoint>(
      new MetricsEndpoint(std::move(server), origin + "/metrics"));
}

MetricsEndpoint::MetricsEndpoint(std::unique_ptr<HttpServer> server, std::string url)
    : server_(std::move(server)), url_(std::move(url)) {}

MetricsEndpoint::~MetricsEndpoint() = default;

}  // namespace accrete
