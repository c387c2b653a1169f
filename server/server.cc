#include "server/server.h"

#include <grpcpp/impl/service_type.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <climits>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "base/text.h"
#include "server/services.h"

namespace accrete {
namespace {

constexpr std::chrono::milliseconds kTickPeriod(20);

struct Address {
  std::string host;
  int port = 0;
};

absl::StatusOr<Address> ParseAddress(const std::string& text) {
  const size_t colon = text.rfind(':');
  Address address{text.substr(0, colon)};
  if (colon == std::string::npos || colon == 0 ||
      !absl::SimpleAtoi(text.substr(colon + 1), &address.port) || address.port < 0 ||
      address.port > UINT16_MAX) {
    return BadInput(Quote(text), " is not an address; write HOST:PORT, like 127.0.0.1:7070");
  }
  return address;
}

// A wildcard is nothing that another machine could dial, so the host's name stands in.
std::string Dialable(const Address& address, int bound_port) {
  std::array<char, HOST_NAME_MAX + 1> name{};
  const bool wildcard = address.host == "0.0.0.0" || address.host == "[::]";
  return absl::StrCat(
      wildcard && gethostname(name.data(), HOST_NAME_MAX) == 0 ? name.data() : address.host, ":",
      address.port == 0 ? bound_port : address.port);
}

absl::Status MakePrivateFolder(const std::string& folder) {
  std::error_code error;
  if (std::filesystem::create_directories(folder, error)) {
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all, error);
  }
  return error ? BadInput("cannot make the state folder ", folder, ": ", error.message())
               : absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Listen(const Options& options) {
  RETURN_IF_ERROR(At("--listen", ParseAddress(options.listen).status()));
  ASSIGN_OR_RETURN(const Address advertised,
                   At("--advertise", ParseAddress(options.advertise.empty() ? options.listen
                                                                            : options.advertise)));
  RETURN_IF_ERROR(MakePrivateFolder(options.state_folder));
  ASSIGN_OR_RETURN(Descriptor lock, LockFolder(options.state_folder));
  ASSIGN_OR_RETURN(const Identity identity, LoadIdentity(options.state_folder));

  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back(
      {identity.certificate.private_key, identity.certificate.certificate});
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(options.listen, grpc::SslServerCredentials(tls), &port);
  // A second server could otherwise bind the same port and take half the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 10'000);

  std::unique_ptr<Server> server(new Server(identity.tokens));
  server->folder_lock_.emplace(std::move(lock));
  if (!server->Start(builder)) {
    return absl::UnavailableError(absl::StrCat(
        "cannot listen on ", options.listen,
        "; the port may be taken or the address not this machine's. Choose another with --listen"));
  }
  server->address_ = Dialable(advertised, port);
  RETURN_IF_ERROR(WriteConnectionFiles(options.state_folder, identity, server->address_));
  return server;
}

absl::StatusOr<std::unique_ptr<Server>> Server::InProcess() {
  std::unique_ptr<Server> server(new Server(Tokens::Make()));
  grpc::ServerBuilder builder;
  if (!server->Start(builder))
    return absl::InternalError("gRPC could not start a server in this process");
  return server;
}

Server::Server(Tokens tokens)
    : tokens_(std::move(tokens)),
      search_service_(MakeSearchService(coordinator_, tokens_.client)),
      work_service_(MakeWorkService(coordinator_, tokens_.worker)) {}

Server::~Server() {
  if (server_ != nullptr) server_->Shutdown(std::chrono::system_clock::now());
}

bool Server::Start(grpc::ServerBuilder& builder) {
  builder.RegisterService(search_service_.get());
  builder.RegisterService(work_service_.get());
  builder.SetMaxReceiveMessageSize(kLargestMessage);
  server_ = builder.BuildAndStart();
  ticker_ = std::jthread([this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(kTickPeriod)) coordinator_.Tick();
  });
  return server_ != nullptr;
}

Channel Server::ChannelWith(const std::string& token) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kLargestMessage);
  return {server_->InProcessChannel(arguments), token, address_};
}

}  // namespace accrete
