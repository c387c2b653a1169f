#ifndef ACCRETE_SERVER_LIVE_LIVE_PAGE_H_
#define ACCRETE_SERVER_LIVE_LIVE_PAGE_H_

#include <memory>
#include <string>

#include "proto/rpc/certificate.h"
#include "server/coordinator/coordinator.h"

namespace accrete {

class HttpServer;

// Serves a read-only page of jobs and workers, until it is destroyed. The page itself holds no
// data, and asks for that with a user's or an administrator's token. Beyond loopback it speaks
// only TLS.
class LivePage {
 public:
  // `listen` is HOST:PORT, where port 0 picks a free one. `coordinator` outlives the page.
  static absl::StatusOr<std::unique_ptr<LivePage>> Listen(const std::string& listen,
                                                          const Certificate& certificate,
                                                          Coordinator& coordinator);
  ~LivePage();

  const std::string& url() const { return url_; }

 private:
  LivePage(std::unique_ptr<HttpServer> server, std::string url);

  std::unique_ptr<HttpServer> server_;
  std::string url_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_LIVE_LIVE_PAGE_H_
