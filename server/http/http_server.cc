#include "server/http/http_server.h"

#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/status.h"
#include "server/http/http_connection.h"

namespace accrete {
namespace {

// docs/serving.md lists these for users.
constexpr size_t kLargestHead = 32 << 10;
constexpr double kHeadSeconds = 10;
constexpr double kBodySeconds = 30;
// Longer than gateways commonly keep a connection, so that they are the ones to close it.
constexpr int kIdleSeconds = 75;
constexpr double kIdleSecondsWhenFull = 1;
constexpr double kGlanceSeconds = 0.1;

// Keeps the library from parsing forms, compressing answers, cutting them into ranges, and reading
// a body of no stated length until the client hangs up.
void Simplify(httplib::Request& request) {
  request.headers.erase("Content-Type");
  request.headers.erase("Accept-Encoding");
  request.ranges.clear();
  if (!request.has_header("Content-Length") && !request.has_header("Transfer-Encoding"))
    request.set_header("Content-Length", "0");
}

absl::StatusOr<int> BindHttpPort(const Address& address, httplib::Server& server) {
  // By default a second server could bind the same port.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  });
  if (address.port == 0) {
    if (const int port = server.bind_to_any_port(address.BareHost()); port >= 0) return port;
  } else if (server.bind_to_port(address.BareHost(), address.port)) {
    return address.port;
  }
  return absl::UnavailableError(
      absl::StrCat("cannot listen on ", address.host, ":", address.port,
                   "; the port may be taken or the address not this machine's"));
}

bool SaysClose(absl::string_view response) {
  // "100 Continue" may stand before it.
  const size_t head = response.find("\r\n\r\n", response.find("\r\nContent-Length:"));
  return absl::StrContains(response.substr(0, head), "\r\nConnection: close");
}

}  // namespace

HttpServer::~HttpServer() {
  Drain();
  threads_.clear();
  if (svr_sock_ != INVALID_SOCKET) close(svr_sock_);
}

absl::StatusOr<int> HttpServer::Start(const Address& address,
                                      const std::optional<Certificate>& certificate) {
  if (certificate) {
    tls_.reset(SSL_CTX_new(TLS_server_method()));
    if (tls_ == nullptr || !UseCertificate(*certificate, *tls_))
      return BadInput("OpenSSL cannot serve with the certificate; its key may be too weak");
  }
  // The library only announces these.
  set_keep_alive_timeout(kIdleSeconds);
  set_keep_alive_max_count(INT32_MAX);
  ASSIGN_OR_RETURN(const int port, BindHttpPort(address, *this));
  ::listen(svr_sock_, SOMAXCONN);  // The library's backlog is 5.
  try {
    for (int i = 0; i < most_connections_; ++i) threads_.emplace_back([this] { Accept(); });
  } catch (const std::system_error&) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "cannot start ", most_connections_, " threads; raise the limit on processes or on memory"));
  }
  return port;
}

absl::StatusOr<std::string> HttpServer::StartWithTlsBeyondLoopback(const Address& address,
                                                                   const Certificate& certificate) {
  const bool is_plain = address.IsLoopback();
  ASSIGN_OR_RETURN(const int port,
                   Start(address, is_plain ? std::nullopt : std::optional(certificate)));
  return absl::StrCat(is_plain ? "http://" : "https://", address.Dialable(port));
}

void HttpServer::Drain() {
  if (!is_draining_.exchange(true)) shutdown(svr_sock_, SHUT_RDWR);
}

bool HttpServer::IsFull() const { return connections_ == most_connections_; }

void HttpServer::Accept() {
  while (!is_draining_) {
    Descriptor socket(accept4(svr_sock_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!socket.is_open()) {
      // Descriptors may have run out.
      if (!is_draining_) std::this_thread::sleep_for(Seconds(kGlanceSeconds));
      continue;
    }
    ++connections_;
    try {
      HttpConnection connection(std::move(socket), tls_.get());
      Converse(connection);
    } catch (const std::exception& error) {
      Log("connection_failed", {{"reason", std::string(error.what())}});
    }
    --connections_;
  }
}

bool HttpServer::AwaitRequest(HttpConnection& connection) const {
  const double start = SteadySeconds();
  while (!connection.AwaitInput(kGlanceSeconds)) {
    const double patience = IsFull() ? kIdleSecondsWhenFull : kIdleSeconds;
    if (!connection.is_open() || is_draining_ || SteadySeconds() > start + patience) return false;
  }
  return true;
}

void HttpServer::Converse(HttpConnection& connection) {
  const auto after_head = [&](httplib::Request& request) {
    Simplify(request);
    // With room for the framing of chunks. The handler counts the body itself.
    connection.Allow(2 * max_body_bytes_ + kLargestHead, kBodySeconds);
  };
  while (AwaitRequest(connection)) {
    connection.Allow(kLargestHead, kHeadSeconds);
    bool ends = false;
    // When all threads are taken, clients take turns.
    if (!process_request(connection, is_draining_ || IsFull(), ends, after_head)) return;
    ends = ends || SaysClose(connection.unsent());
    if (!connection.Flush()) return;
    if (ends) return connection.Linger();
  }
}

}  // namespace accrete
