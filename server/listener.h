#ifndef ACCRETE_SERVER_LISTENER_H_
#define ACCRETE_SERVER_LISTENER_H_

#include <functional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "proto/rpc/certificate.h"
#include "server/address.h"

namespace grpc {
class ServerBuilder;
}

namespace accrete {

// The port of a coordinator or a parameter server.
class Listener {
 public:
  // From the flags of those names. Port 0 picks a free one, and `advertise` may be empty.
  static absl::StatusOr<Listener> Parse(const std::string& listen, const std::string& advertise);

  const Address& advertised() const { return advertised_; }

  // With TLS. `check` turns away calls without a valid token before they take a thread or their
  // message is read, whatever their service. Only health is open. The listener must stay where it
  // is until the server has started.
  using TokenCheck = std::function<absl::Status(absl::string_view token)>;
  void AddTo(grpc::ServerBuilder& builder, const Certificate& certificate, TokenCheck check);

  // For after the server's start has failed, or has succeeded.
  absl::Status CannotListen() const;
  std::string Dialable() const { return advertised_.Dialable(port_); }

 private:
  Listener(std::string listen, Address advertised)
      : listen_(std::move(listen)), advertised_(std::move(advertised)) {}

  std::string listen_;
  Address advertised_;
  int port_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_LISTENER_H_
