#ifndef ACCRETE_SERVER_METRICS_ENDPOINT_H_
#define ACCRETE_SERVER_METRICS_ENDPOINT_H_

#include <memory>
#include <string>

#include "proto/rpc/certificate.h"
#include "server/coordinator/coordinator.h"

namespace accrete {

class HttpServer;

// Serves GET /metrics to a monitor's or an administrator's token, until it is destroyed. Beyond
// loopback it speaks only TLS.
class MetricsEndpoint {
 public:
  // `listen` is HOST:PORT, where port 0 picks a free one. `coordinator` outlives the endpoint.
  static absl::StatusOr<std::unique_ptr<MetricsEndpoint>> Listen(const std::string& listen,
                                                                 const Certificate& certificate,
                                                                 Coordinator& coordinator);
  ~MetricsEndpoint();

  const std::string& url() const { return url_; }

 private:
  MetricsEndpoint(std::unique_ptr<HttpServer> server, std::string url);

  std::unique_ptr<HttpServer> server_;
  std::string url_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_METRICS_ENDPOINT_H_
