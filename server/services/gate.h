#ifndef ACCRETE_SERVER_SERVICES_GATE_H_
#define ACCRETE_SERVER_SERVICES_GATE_H_

#include <grpcpp/server_context.h>

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "server/store/keyring.h"

namespace accrete {

// These three give an empty text if there is none. TokenIn takes an `authorization` header's value.
absl::string_view Header(const std::multimap<grpc::string_ref, grpc::string_ref>& metadata,
                         const char* name);
absl::string_view TokenIn(absl::string_view authorization);
absl::string_view TokenOf(const grpc::ServerContext* context);

// Unauthenticated: the token is not valid.
absl::StatusOr<v1::TokenInfo> Authenticate(const Keyring& keyring, absl::string_view token);
// The same, and PermissionDenied if it may not act in that role.
absl::StatusOr<v1::TokenInfo> Authorize(const Keyring& keyring, absl::string_view token,
                                        v1::TokenInfo::Role role);

// The one way into a service's handlers: it checks the token first and translates the status last.
// Thread-safe.
class Gate {
 public:
  using Handler = std::function<absl::Status(const v1::TokenInfo& caller)>;

  // `keyring` outlives the gate.
  Gate(const Keyring& keyring, v1::TokenInfo::Role role, size_t max_streams = 0)
      : keyring_(keyring), role_(role), max_streams_(max_streams) {}

  grpc::Status Admit(const grpc::ServerContext* context, const Handler& handler) const;

  // For a handler that gives the response.
  template <typename Response, typename Responder>
  grpc::Status Answer(const grpc::ServerContext* context, Response* response,
                      Responder responder) const {
    return Admit(context, [&](const v1::TokenInfo& caller) -> absl::Status {
      absl::StatusOr<Response> answer = responder(caller);
      if (!answer.ok()) return answer.status();
      *response = *std::move(answer);
      return absl::OkStatus();
    });
  }

  // For a handler that streams, which counts against its user's limit.
  grpc::Status AdmitStream(const grpc::ServerContext* context, const Handler& handler);
  // A stream asks this before each message, so that it ends with its token and its call.
  absl::Status Recheck(const grpc::ServerContext* context) const;

 private:
  absl::StatusOr<v1::TokenInfo> Identify(const grpc::ServerContext* context) const;

  const Keyring& keyring_;
  const v1::TokenInfo::Role role_;
  const size_t max_streams_;
  std::mutex mutex_;                       // Guards the counts.
  std::map<std::string, size_t> streams_;  // By user.
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_SERVICES_GATE_H_
