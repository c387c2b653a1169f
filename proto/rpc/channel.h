#ifndef ACCRETE_PROTO_RPC_CHANNEL_H_
#define ACCRETE_PROTO_RPC_CHANNEL_H_

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace accrete {

// A way to a coordinator, and the token that every call on it carries. Copies share the channel.
struct Channel {
  // Over TLS. It connects on the first call, and again whenever the connection is lost.
  static absl::StatusOr<Channel> Open(const std::string& connection_file);

  // The context of one call, which gives up after `seconds` if they are given.
  std::unique_ptr<grpc::ClientContext> NewCall(std::optional<double> seconds = {}) const;

  // The outcome of a call, with the way out if the coordinator could not be reached.
  absl::Status Outcome(const grpc::Status& status) const;

  std::shared_ptr<grpc::Channel> transport;
  std::string token;
  std::string address;
};

grpc::Status ToGrpc(const absl::Status& status);

// Reports list every member of every candidate, so they can outgrow gRPC's default of 4 MiB.
inline constexpr int kLargestMessage = 64 << 20;

}  // namespace accrete

#endif  // ACCRETE_PROTO_RPC_CHANNEL_H_
