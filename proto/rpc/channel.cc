#include "proto/rpc/channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <chrono>
#include <filesystem>
#include <mutex>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "base/status.h"

namespace accrete {
namespace {

// Debian builds Abseil for debugging, so that each of gRPC's many locks would go through one global
// check for deadlocks. Whatever uses gRPC here links this file.
[[maybe_unused]] const bool kLocksAreUnchecked = [] {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  return true;
}();

absl::StatusOr<Connection> ReadTrustedConnection(const std::string& path) {
  ASSIGN_OR_RETURN(Connection connection, ReadConnectionFile(path));
  // Without one, gRPC would trust every public authority.
  if (connection.certificate.empty())
    return BadInput(path, " has no certificate; get a fresh copy of it");
  return connection;
}

}  // namespace

std::shared_ptr<grpc::Channel> Dial(const Connection& connection, int largest_message) {
  grpc::ChannelArguments arguments;
  arguments.SetSslTargetNameOverride(connection.server_name);
  arguments.SetMaxReceiveMessageSize(largest_message);
  // A proxy from the environment would capture even loopback.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // A new channel would otherwise inherit the pauses between an old one's tries.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Pings end a long call to a machine that has vanished.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  const auto credentials = grpc::SslCredentials({.pem_root_certs = connection.certificate});
  return grpc::CreateCustomChannel(connection.address, credentials, arguments);
}

std::unique_ptr<grpc::ClientContext> NewCall(const std::string& token,
                                             std::optional<double> seconds) {
  auto context = std::make_unique<grpc::ClientContext>();
  // Not call credentials, which in-process channels drop.
  context->AddMetadata("authorization", "Bearer " + token);
  if (seconds) {
    context->set_deadline(std::chrono::system_clock::now() +
                          std::chrono::milliseconds(static_cast<int64_t>(*seconds * 1000)));
  }
  return context;
}

// gRPC gives any of these when a server goes away in the middle of a call.
bool IsLost(const grpc::Status& status) {
  const grpc::StatusCode code = status.error_code();
  return code == grpc::UNAVAILABLE || code == grpc::DEADLINE_EXCEEDED || code == grpc::CANCELLED ||
         code == grpc::UNKNOWN;
}

bool IsRefusal(const absl::Status& status) {
  return absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status);
}

struct Channel::Way {
  std::string file;  // Empty unless it can be read again.
  bool is_local = false;
  std::mutex mutex;  // Guards what follows.
  Connection connection;
  std::shared_ptr<grpc::Channel> transport;
};

absl::StatusOr<Channel> Channel::Open(const std::string& connection_file) {
  ASSIGN_OR_RETURN(const Connection connection, ReadTrustedConnection(connection_file));
  Channel channel(Dial(connection, kLargestMessage), connection.token);
  channel.way_->connection = connection;
  channel.way_->is_local = false;
  // A pipe gives its bytes only once.
  if (std::error_code ignored; std::filesystem::is_regular_file(connection_file, ignored))
    channel.way_->file = connection_file;
  return channel;
}

Channel::Channel(std::shared_ptr<grpc::Channel> transport, std::string token)
    : way_(std::make_shared<Way>()) {
  way_->is_local = true;
  way_->connection = {"this process", std::move(token)};
  way_->transport = std::move(transport);
}

Connection Channel::connection() const {
  const std::lock_guard lock(way_->mutex);
  return way_->connection;
}

std::shared_ptr<grpc::Channel> Channel::transport() const {
  const std::lock_guard lock(way_->mutex);
  if (way_->transport == nullptr) {
    way_->connection = ReadTrustedConnection(way_->file).value_or(way_->connection);
    way_->transport = Dial(way_->connection, kLargestMessage);
  }
  return way_->transport;
}

std::unique_ptr<grpc::ClientContext> Channel::NewCall(std::optional<double> seconds) const {
  return accrete::NewCall(connection().token, seconds);
}

absl::Status Channel::Outcome(const grpc::Status& status) const {
  if (!IsLost(status))
    return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
  const std::lock_guard lock(way_->mutex);
  if (!way_->is_local) way_->transport = nullptr;
  return absl::UnavailableError(
      absl::StrCat("cannot reach the coordinator at ", way_->connection.address,
                   "; check that it is running and that the connection file is its own (",
                   status.error_message(), ")"));
}

grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

}  // namespace accrete
