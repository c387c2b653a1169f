#include "server/services/gate.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/rpc/channel.h"

namespace accrete {
namespace {

std::string NameOf(v1::TokenInfo::Role role) {
  return absl::AsciiStrToLower(v1::TokenInfo::Role_Name(role));
}

}  // namespace

absl::string_view Header(const std::multimap<grpc::string_ref, grpc::string_ref>& metadata,
                         const char* name) {
  const auto found = metadata.find(name);
  if (found == metadata.end()) return {};
  return {found->second.data(), found->second.size()};
}

absl::string_view TokenIn(absl::string_view authorization) {
  constexpr absl::string_view kScheme = "Bearer ";
  return absl::StartsWithIgnoreCase(authorization, kScheme) ? authorization.substr(kScheme.size())
                                                            : "";
}

absl::string_view TokenOf(const grpc::ServerContext* context) {
  return TokenIn(Header(context->client_metadata(), "authorization"));
}

absl::StatusOr<v1::TokenInfo> Authenticate(const Keyring& keyring, absl::string_view token) {
  const std::optional<v1::TokenInfo> known = keyring.Find(token);
  if (known && !known->revoked()) return *known;
  Log("token_refused", {{"id", known ? known->id() : ""}});
  return absl::UnauthenticatedError(
      absl::StrCat("the coordinator refused the token, which is ",
                   known ? "revoked" : "missing or not one of its own",
                   "; ask its administrator for a connection file"));
}

absl::StatusOr<v1::TokenInfo> Authorize(const Keyring& keyring, absl::string_view token,
                                        v1::TokenInfo::Role role) {
  ASSIGN_OR_RETURN(v1::TokenInfo caller, Authenticate(keyring, token));
  const bool stands_in = caller.role() == v1::TokenInfo::ADMIN &&
                         (role == v1::TokenInfo::USER || role == v1::TokenInfo::MONITOR);
  if (caller.role() == role || stands_in) return caller;
  return absl::PermissionDeniedError(
      absl::StrCat("the token has the role ", NameOf(caller.role()), ", and this call needs ",
                   NameOf(role), "; an administrator can make one with `accrete token create NAME ",
                   "--role ", NameOf(role), "`"));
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
  return Authorize(keyring_, TokenOf(context), role_);
}

}  // namespace accrete
