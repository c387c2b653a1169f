#include "server/listener.h"

#include <grpcpp/security/auth_metadata_processor.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <memory>

#include "absl/strings/match.h"
#include "base/status.h"
#include "proto/rpc/channel.h"
#include "server/services/gate.h"

namespace accrete {
namespace {

constexpr int kMostCallsPerConnection = 512;
constexpr int kWindowBytes = 4 << 20;

class Doorman : public grpc::AuthMetadataProcessor {
 public:
  Doorman(Listener::TokenCheck check, std::vector<std::string> open_paths)
      : check_(std::move(check)), open_paths_(std::move(open_paths)) {}

  bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& metadata, grpc::AuthContext* /*context*/,
                       OutputMetadata* /*consumed*/, OutputMetadata* /*response*/) override {
    const absl::string_view path = Header(metadata, ":path");
    if (absl::StartsWith(path, "/grpc.health.v1.Health/") ||
        std::count(open_paths_.begin(), open_paths_.end(), path) > 0) {
      return {};
    }
    return ToGrpc(check_(TokenIn(Header(metadata, "authorization"))));
  }

 private:
  const Listener::TokenCheck check_;
  const std::vector<std::string> open_paths_;
};

// Local credentials are plain text to a client, but unlike insecure ones they can have a doorman.
std::shared_ptr<grpc::ServerCredentials> CredentialsFor(
    const std::optional<Certificate>& certificate) {
  if (!certificate) return grpc::experimental::LocalServerCredentials(LOCAL_TCP);
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({certificate->private_key, certificate->certificate});
  return grpc::SslServerCredentials(tls);
}

}  // namespace

void KeepIdleThreads(grpc::ServerBuilder& builder) {
  constexpr int kMostIdleThreads = 64;
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kMostIdleThreads);
}

absl::StatusOr<Listener> Listener::Parse(const std::string& listen, const std::string& advertise) {
  RETURN_IF_ERROR(At("--listen", Address::Parse(listen).status()));
  ASSIGN_OR_RETURN(Address advertised,
                   At("--advertise", Address::Parse(advertise.empty() ? listen : advertise)));
  return Listener(listen, std::move(advertised));
}

void Listener::AddTo(grpc::ServerBuilder& builder, const std::optional<Certificate>& certificate,
                     TokenCheck check, std::vector<std::string> open_paths) {
  const std::shared_ptr<grpc::ServerCredentials> credentials = CredentialsFor(certificate);
  credentials->SetAuthMetadataProcessor(
      std::make_shared<Doorman>(std::move(check), std::move(open_paths)));
  AddPort(builder, credentials);
}

void Listener::AddUnguardedTo(grpc::ServerBuilder& builder) {
  AddPort(builder, grpc::InsecureServerCredentials());
}

void Listener::AddPort(grpc::ServerBuilder& builder,
                       const std::shared_ptr<grpc::ServerCredentials>& credentials) {
  builder.AddListeningPort(listen_, credentials, &port_);
  KeepIdleThreads(builder);
  // A second server could otherwise bind the same port and take half the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // gRPC would otherwise widen a fast sender's window until it buffers a hundred megabytes.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kWindowBytes);
  // This also bounds the streams of health and reflection, which no Gate counts.
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMostCallsPerConnection);
  // Pings in both directions end the streams of a machine that has vanished.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 10'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
}

absl::Status Listener::CannotListen() const {
  return absl::UnavailableError(absl::StrCat(
      "cannot listen on ", listen_,
      "; the port may be taken or the address not this machine's. Choose another with --listen"));
}

}  // namespace accrete
