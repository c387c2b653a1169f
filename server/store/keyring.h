#ifndef ACCRETE_SERVER_STORE_KEYRING_H_
#define ACCRETE_SERVER_STORE_KEYRING_H_

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "accrete/v1/job.pb.h"
#include "server/store/store.h"

namespace accrete {

// The tokens in a store, which keeps only their hashes. Thread-safe.
class Keyring {
 public:
  // `store` outlives the keyring.
  explicit Keyring(Store& store) : store_(store) {}
  // Call it first.
  absl::Status Load();

  static std::string NewToken();
  // InvalidArgument: the name or the role is not allowed, or the token is known.
  absl::StatusOr<v1::TokenInfo> Add(const std::string& token, const std::string& user,
                                    v1::TokenInfo::Role role);
  // Gives a new token that is not stored, and so ends with the process.
  std::string Lend(const std::string& user, v1::TokenInfo::Role role);
  // Takes a token's id, or a user's name for all of theirs. NotFound: no valid token matches.
  absl::StatusOr<std::vector<v1::TokenInfo>> Revoke(const std::string& name);

  // Revoked ones too. It does not wait for the disk.
  std::optional<v1::TokenInfo> Find(absl::string_view token) const;
  // By user.
  std::vector<v1::TokenInfo> List() const;

 private:
  using Tokens = std::map<std::string, v1::TokenInfo>;  // By hash.

  absl::Status Save(const Tokens& changed, Store::Urgency urgency);

  Store& store_;
  mutable std::mutex mutex_;  // Guards the tokens.
  Tokens tokens_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_STORE_KEYRING_H_
