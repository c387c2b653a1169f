#ifndef ACCRETE_SERVER_SERVER_H_
#define ACCRETE_SERVER_SERVER_H_

#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/rpc/channel.h"
#include "server/metrics_endpoint.h"
#include "server/state_folder.h"

namespace grpc {
class Server;
class ServerBuilder;
class Service;
}  // namespace grpc

namespace accrete {

// A running coordinator. It serves until it is destroyed.
class Server {
 public:
  struct Options {
    std::string state_folder;
    std::string listen;     // HOST:PORT, where port 0 picks a free one.
    std::string advertise;  // The address in the connection files. By default `listen`.
    std::string metrics;    // Where to serve them, if anywhere.
    CertificateFiles certificate;
    CoordinatorOptions coordinator;
  };

  // Listens with TLS, and then writes the connection files into the state folder.
  static absl::StatusOr<std::unique_ptr<Server>> Listen(const Options& options);
  // Opens no port: only the channels of Connect reach it.
  static absl::StatusOr<std::unique_ptr<Server>> InProcess(State state);
  ~Server();

  Coordinator& coordinator() const { return *state_.coordinator; }
  // A channel within the process, with a token that is never stored.
  Channel Connect(const std::string& user, v1::TokenInfo::Role role) const;

  const std::string& address() const { return address_; }
  // The one that it listens with.
  const Certificate& certificate() const { return certificate_; }
  std::string metrics_url() const { return metrics_ ? metrics_->url() : ""; }

 private:
  explicit Server(State state);
  bool Start(grpc::ServerBuilder& builder);

  State state_;
  std::string address_;
  Certificate certificate_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<MetricsEndpoint> metrics_;
  std::jthread ticker_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_SERVER_H_
