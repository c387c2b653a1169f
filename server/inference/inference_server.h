#ifndef ACCRETE_SERVER_INFERENCE_INFERENCE_SERVER_H_
#define ACCRETE_SERVER_INFERENCE_INFERENCE_SERVER_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/identity.h"
#include "server/inference/options.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace accrete {

class Engine;
class HttpServer;

// Answers the Open Inference Protocol over HTTP and gRPC until it is destroyed, which waits for the
// requests in flight.
class InferenceServer {
 public:
  // It speaks TLS if `own` names a certificate.
  // InvalidArgument: there is none, the address is not loopback, and TLS is not waived.
  static absl::StatusOr<std::unique_ptr<InferenceServer>> Listen(const ServeOptions& options,
                                                                 const CertificateFiles& own,
                                                                 int threads);
  ~InferenceServer();

  // As HOST:PORT.
  const std::string& http_address() const { return http_address_; }
  const std::string& grpc_address() const { return grpc_address_; }
  // With TLS, the name that clients must expect in the certificate.
  const std::optional<std::string>& server_name() const { return server_name_; }

  struct Offer {
    std::string name;
    std::string version;
    std::string example;  // An inference request in JSON.
  };
  std::vector<Offer> Offers() const;

 private:
  InferenceServer();

  absl::Status StartGrpc(const std::string& listen, const std::optional<Certificate>& certificate);

  std::string http_address_;
  std::string grpc_address_;
  std::optional<std::string> server_name_;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<HttpServer> http_;
  std::unique_ptr<grpc::Service> service_;
  std::unique_ptr<grpc::Server> grpc_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_INFERENCE_INFERENCE_SERVER_H_
