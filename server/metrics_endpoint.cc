#include "server/metrics_endpoint.h"

#include <httplib.h>

#include <utility>

#include "base/status.h"
#include "server/address.h"
#include "server/http_port.h"
#include "server/services/gate.h"

namespace accrete {
namespace {

std::unique_ptr<httplib::Server> MakeServer(const Address& address,
                                            const Certificate& certificate) {
  if (address.IsLoopback()) return std::make_unique<httplib::Server>();
  return std::make_unique<httplib::SSLServer>(
      [&](SSL_CTX& context) { return UseCertificate(certificate, context); });
}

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
  std::unique_ptr<httplib::Server> server = MakeServer(address, certificate);
  // Answering before routing reads no body, so the connection cannot be used again.
  server->set_keep_alive_max_count(1);
  server->set_pre_routing_handler([&](const auto& request, auto& response) {
    Answer(coordinator, request, response);
    return httplib::Server::HandlerResponse::Handled;
  });
  ASSIGN_OR_RETURN(const int port, BindHttpPort(address, *server));
  return std::unique_ptr<MetricsEndpoint>(new MetricsEndpoint(
      std::move(server), absl::StrCat(address.IsLoopback() ? "http://" : "https://",
                                      address.Dialable(port), "/metrics")));
}

MetricsEndpoint::MetricsEndpoint(std::unique_ptr<httplib::Server> server, std::string url)
    : server_(std::move(server)), url_(std::move(url)), listener_([this] {
        server_->listen_after_bind();
        done_ = true;
      }) {}

MetricsEndpoint::~MetricsEndpoint() {
  // A stop that comes before the server runs is ignored.
  while (!server_->is_running() && !done_) std::this_thread::yield();
  server_->stop();
}

}  // namespace accrete
