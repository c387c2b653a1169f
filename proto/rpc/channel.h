#ifndef ACCRETE_PROTO_RPC_CHANNEL_H_
#define ACCRETE_PROTO_RPC_CHANNEL_H_

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "proto/rpc/connection_file.h"

namespace accrete {

// Reports list every member of every candidate, so they can outgrow gRPC's default of 4 MiB.
inline constexpr int kLargestMessage = 64 << 20;

// Over TLS, trusting only the connection's certificate, which must not be empty.
std::shared_ptr<grpc::Channel> Dial(const Connection& connection, int largest_message);

// The context of one call with that token, which gives up after `seconds` if they are given.
std::unique_ptr<grpc::ClientContext> NewCall(const std::string& token,
                                             std::optional<double> seconds);

// Whether a call has failed because its server is away, or because its token is no good.
bool IsLost(const grpc::Status& status);
bool IsRefusal(const absl::Status& status);

// A way to a coordinator, and the token that every call on it carries. Copies share the way.
// Thread-safe.
class Channel {
 public:
  // Over TLS. After a call has failed to get through, the next reads the file again and dials anew,
  // so it follows a coordinator that has come back at another address.
  static absl::StatusOr<Channel> Open(const std::string& connection_file);
  // To a server in this process.
  Channel(std::shared_ptr<grpc::Channel> transport, std::string token);

  Connection connection() const;
  std::shared_ptr<grpc::Channel> transport() const;

  std::unique_ptr<grpc::ClientContext> NewCall(std::optional<double> seconds = {}) const;

  // The outcome of a call. Unavailable, with the way out: the coordinator could not be reached.
  absl::Status Outcome(const grpc::Status& status) const;

  // One call with one answer. `stop` breaks it off.
  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request, double seconds,
                                const std::stop_token& stop = {}) const {
    Response response;
    Stub stub(transport());
    const auto call = NewCall(seconds);
    const std::stop_callback cancel(stop, [&] { call->TryCancel(); });
    const absl::Status status = Outcome((stub.*method)(call.get(), request, &response));
    if (!status.ok()) return status;
    return response;
  }

 private:
  struct Way;
  std::shared_ptr<Way> way_;
};

grpc::Status ToGrpc(const absl::Status& status);

}  // namespace accrete

#endif  // ACCRETE_PROTO_RPC_CHANNEL_H_
