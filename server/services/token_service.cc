#include <vector>

#include "accrete/v1/services.grpc.pb.h"
#include "base/status.h"
#include "server/services/gate.h"
#include "server/services/services.h"

namespace accrete {
namespace {

using grpc::ServerContext;
using Caller = const v1::TokenInfo&;

class TokenService : public v1::TokenService::Service {
 public:
  explicit TokenService(Keyring& keyring)
      : keyring_(keyring), gate_(keyring, v1::TokenInfo::ADMIN) {}

  grpc::Status CreateToken(ServerContext* context, const v1::CreateTokenRequest* request,
                           v1::CreateTokenResponse* response) override {
    return gate_.Admit(context, [&](Caller /*caller*/) {
      const std::string token = Keyring::NewToken();
      ASSIGN_OR_RETURN(*response->mutable_info(),
                       keyring_.Add(token, request->user(), request->role()));
      response->set_token(token);
      return absl::OkStatus();
    });
  }

  grpc::Status ListTokens(ServerContext* context, const v1::ListTokensRequest* /*request*/,
                          v1::TokenList* list) override {
    return gate_.Admit(context, [&](Caller /*caller*/) {
      for (const v1::TokenInfo& token : keyring_.List()) *list->add_tokens() = token;
      return absl::OkStatus();
    });
  }

  grpc::Status RevokeTokens(ServerContext* context, const v1::RevokeTokensRequest* request,
                            v1::TokenList* list) override {
    return gate_.Admit(context, [&](Caller /*caller*/) {
      ASSIGN_OR_RETURN(const std::vector<v1::TokenInfo> revoked, keyring_.Revoke(request->name()));
      list->mutable_tokens()->Assign(revoked.begin(), revoked.end());
      return absl::OkStatus();
    });
  }

 private:
  Keyring& keyring_;
  Gate gate_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeTokenService(Coordinator& coordinator) {
  return std::make_unique<TokenService>(coordinator.keyring());
}

}  // namespace accrete
