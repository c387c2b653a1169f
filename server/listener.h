#ifndef ACCRETE_SERVER_LISTENER_H_
#define ACCRETE_SERVER_LISTENER_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/rpc/certificate.h"
#include "server/address.h"

namespace grpc {
class ServerBuilder;
class ServerCredentials;
}  // namespace grpc

namespace accrete {

// A server would otherwise end and start threads between one burst of calls and the next.
void KeepIdleThreads(grpc::ServerBuilder& builder);

// The gRPC port of a coordinator, a parameter server or an inference server.
class Listener {
 public:
  // From the flags of those names. Port 0 picks a free one, and `advertise` may be empty.
  static absl::StatusOr<Listener> Parse(const std::string& listen, const std::string& advertise);

  const Address& advertised() const { return advertised_; }

  // With TLS, or else for loopback alone. `check` turns away calls without a valid token before
  // they take a thread or their message is read, whatever their service. Only gRPC's health service
  // and the `open_paths` need none. The listener must stay where it is until the server has
  // started.
  using TokenCheck = std::function<absl::Status(absl::string_view token)>;
  void AddTo(grpc::ServerBuilder& builder, const std::optional<Certificate>& certificate,
             TokenCheck check, std::vector<std::string> open_paths = {});
  // With neither TLS nor tokens.
  void AddUnguardedTo(grpc::ServerBuilder& builder);

  // For after the server's start has failed, or has succeeded.
  absl::Status CannotListen() const;
  std::string Dialable() const { return advertised_.Dialable(port_); }

 private:
  Listener(std::string listen, Address advertised)
      : listen_(std::move(listen)), advertised_(std::move(advertised)) {}

  void AddPort(grpc::ServerBuilder& builder,
               const std::shared_ptr<grpc::ServerCredentials>& credentials);

  std::string listen_;
  Address advertised_;
  int port_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_LISTENER_H_
