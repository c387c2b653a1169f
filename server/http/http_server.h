#ifndef ACCRETE_SERVER_HTTP_HTTP_SERVER_H_
#define ACCRETE_SERVER_HTTP_HTTP_SERVER_H_

#include <httplib.h>

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/rpc/certificate.h"
#include "server/address.h"

namespace accrete {

class HttpConnection;

// cpp-httplib's parser and routes, with connections of its own: the library's loop bounds neither
// a request's head nor its time, and takes a body that was left unread for the next request. Here a
// response with `Connection: close` ends its connection.
class HttpServer : public httplib::Server {
 public:
  explicit HttpServer(size_t max_body_bytes, int most_connections = 256)
      : max_body_bytes_(max_body_bytes), most_connections_(most_connections) {}
  // Waits for the requests in flight.
  ~HttpServer() override;

  // Gives the port. Call it once, after setting the handlers.
  absl::StatusOr<int> Start(const Address& address, const std::optional<Certificate>& certificate);
  // The same, for what may go without TLS only on loopback. Gives "https://HOST:PORT" or the like.
  absl::StatusOr<std::string> StartWithTlsBeyondLoopback(const Address& address,
                                                         const Certificate& certificate);
  // Takes no more connections, and has each end after its request. It does not wait.
  void Drain();

 private:
  void Accept();
  void Converse(HttpConnection& connection);
  bool AwaitRequest(HttpConnection& connection) const;
  bool IsFull() const;

  const size_t max_body_bytes_;
  const int most_connections_;
  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> tls_{nullptr, SSL_CTX_free};
  std::atomic<bool> is_draining_ = false;
  std::atomic<int> connections_ = 0;
  std::vector<std::jthread> threads_;  // One for each connection that there can be.
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_HTTP_HTTP_SERVER_H_
