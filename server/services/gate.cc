#include "server/services/gate.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/rpc/channel.h"

namespace accrete {
namespace {

using Metadata = std::multimap<grpc::string_ref, grpc::string_ref>;

absl::string_view Header(const Metadata& metadata, const char* name) {
  const auto found = metadata.find(name);
  if (found == metadata.end()) return {};
  return {found->second.data(), found->second.size()};
}

std::string NameOf(v1::TokenInfo::Role role) {
  return absl::AsciiStrToLower(v1::TokenInfo::Role_Name(role));
}

absl::StatusOr<v1::TokenInfo> Authenticate(const Keyring& keyring, absl::string_view header) {
  const std::optional<v1::TokenInfo> token =
      absl::ConsumePrefix(&header, "Bearer ") ? keyring.Find(header) : std::nullopt;
  if (token && !token->revoked()) return *token;
  Log("token_refused", {{"id", token ? token->id() : ""}});
  return absl::UnauthenticatedError(
      absl::StrCat("the coordinator refused the token, which is ",
                   token ? "revoked" : "missing or not one of its own",
                   "; ask its administrator for a connection file"));
}

class Doorman : public grpc::AuthMetadataProcessor {
 public:
  explicit Doorman(const Keyring& keyring) : keyring_(keyring) {}

  bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& metadata, grpc::AuthContext* /*context*/,
                       OutputMetadata* /*consumed*/, OutputMetadata* /*response*/) override {
    if (absl::StartsWith(Header(metadata, ":path"), "/grpc.health.v1.Health/")) return {};
    return ToGrpc(Authenticate(keyring_, Header(metadata, "authorization")).status());
  }

 private:
  const Keyring& keyring_;
};

}  // namespace

absl::StatusOr<v1::TokenInfo> Authorize(const Keyring& keyring, absl::string_view header,
                                        v1::TokenInfo::Role role) {
  ASSIGN_OR_RETURN(v1::TokenInfo token, Authenticate(keyring, header));
  const bool stands_in = token.role() == v1::TokenInfo::ADMIN && role != v1::TokenInfo::WORKER;
  if (token.role() == role || stands_in) return token;
  return absl::PermissionDeniedError(
      absl::StrCat("the token has the role ", NameOf(token.role()), ", and this call needs ",
                   NameOf(role), "; an administrator can make one with `accrete token create NAME ",
                   "--role ", NameOf(role), "`"));
}

std::shared_ptr<grpc::AuthMetadataProcessor> MakeDoorman(const Keyring& keyring) {
  return std::make_shared<Doorman>(keyring);
}

grpc::Status Gate::Admit(const grpc::ServerContext* context, const Handler& handler) const {
  const absl::StatusOr<v1::TokenInfo> caller = Identify(context);
  return ToGrpc(caller.ok() ? handler(*caller) : caller.status());
}

grpc::Status Gate::AdmitStream(const grpc::ServerContext* context, const Handler& handler) {
  return Admit(context, [&](const v1::TokenInfo& caller) {
    {
      const std::lock_guard lock(mutex_);
      if (streams_[caller.user()] >= max_streams_) {
        return absl::ResourceExhaustedError(absl::StrCat(
            caller.user(), " has ", Count(max_streams_, "stream"),
            " open, which is this coordinator's --max-streams; end a wait or a transfer"));
      }
      ++streams_[caller.user()];
    }
    const absl::Cleanup close = [&] {
      const std::lock_guard lock(mutex_);
      --streams_[caller.user()];
    };
    return handler(caller);
  });
}

absl::Status Gate::Recheck(const grpc::ServerContext* context) const {
  if (context->IsCancelled()) return absl::CancelledError("the call was broken off");
  return Identify(context).status();
}

absl::StatusOr<v1::TokenInfo> Gate::Identify(const grpc::ServerContext* context) const {
  return Authorize(keyring_, Header(context->client_metadata(), "authorization"), role_);
}

}  // namespace accrete
