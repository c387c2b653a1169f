#include "proto/rpc/channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <chrono>

#include "base/status.h"
#include "proto/rpc/connection_file.h"

namespace accrete {

absl::StatusOr<Channel> Channel::Open(const std::string& connection_file) {
  ASSIGN_OR_RETURN(const Connection connection, ReadConnectionFile(connection_file));
  // Without one, gRPC would trust every public authority.
  if (connection.certificate.empty())
    return BadInput(connection_file, " has no certificate; get a fresh copy of it");
  grpc::ChannelArguments arguments;
  arguments.SetSslTargetNameOverride(connection.server_name);
  arguments.SetMaxReceiveMessageSize(kLargestMessage);
  // A proxy from the environment would capture even loopback.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  // Pings end a long call to a machine that has vanished.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  const auto credentials = grpc::SslCredentials({.pem_root_certs = connection.certificate});
  return Channel{grpc::CreateCustomChannel(connection.address, credentials, arguments),
                 connection.token, connection.address};
}

std::unique_ptr<grpc::ClientContext> Channel::NewCall(std::optional<double> seconds) const {
  auto context = std::make_unique<grpc::ClientContext>();
  // Not call credentials, which in-process channels drop.
  context->AddMetadata("authorization", "Bearer " + token);
  if (seconds) {
    context->set_deadline(std::chrono::system_clock::now() +
                          std::chrono::milliseconds(static_cast<int64_t>(*seconds * 1000)));
  }
  return context;
}

absl::Status Channel::Outcome(const grpc::Status& status) const {
  if (status.error_code() == grpc::UNAVAILABLE || status.error_code() == grpc::DEADLINE_EXCEEDED) {
    return absl::UnavailableError(
        absl::StrCat("cannot reach the coordinator at ", address,
                     "; check that it is running and that the connection file is its own (",
                     status.error_message(), ")"));
  }
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

}  // namespace accrete
