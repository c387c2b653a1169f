#include "server/store/keyring.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/log.h"
#include "base/secret.h"
#include "base/status.h"
#include "base/text.h"

namespace accrete {
namespace {

bool IsUserName(const std::string& name) {
  constexpr size_t kLongest = 64;
  return !name.empty() && name.size() <= kLongest && std::ranges::all_of(name, [](char letter) {
    return absl::ascii_isalnum(letter) || absl::StrContains("._-@", letter);
  });
}

v1::TokenInfo NewInfo(const std::string& user, v1::TokenInfo::Role role) {
  v1::TokenInfo info;
  info.set_id(RandomHex(6));
  info.set_user(user);
  info.set_role(role);
  return info;
}

}  // namespace

absl::Status Keyring::Load() {
  return store_.Read([&](Database& database) {
    return database.Run("SELECT hash, record FROM tokens", {}, [&](const Database::Row& row) {
      return row.Parse(1, tokens_[row.Text(0)]);
    });
  });
}

// It is too random to be guessed, so a plain hash keeps it safe.
std::string Keyring::NewToken() { return RandomHex(32); }

absl::StatusOr<v1::TokenInfo> Keyring::Add(const std::string& token, const std::string& user,
                                           v1::TokenInfo::Role role) {
  if (!IsUserName(user)) {
    return BadInput("a user's name is up to 64 letters, digits and '.', '_', '-' or '@', unlike ",
                    Quote(user));
  }
  if (!v1::TokenInfo::Role_IsValid(role) || Find(token))
    return BadInput("the role is unknown, or the token is taken");
  v1::TokenInfo info = NewInfo(user, role);
  RETURN_IF_ERROR(Save({{Hash(token), info}}, Store::Urgency::kUsual));
  Log("token_created", {{"id", info.id()}, {"user", user}, {"role", info.Role_Name(role)}});
  return info;
}

std::string Keyring::Lend(const std::string& user, v1::TokenInfo::Role role) {
  std::string token = NewToken();
  const std::lock_guard lock(mutex_);
  tokens_[Hash(token)] = NewInfo(user, role);
  return token;
}

absl::StatusOr<std::vector<v1::TokenInfo>> Keyring::Revoke(const std::string& name) {
  Tokens changed;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [hash, info] : tokens_) {
      if (!info.revoked() && (info.id() == name || info.user() == name))
        (changed[hash] = info).set_revoked(true);
    }
  }
  // The name is not repeated, in case it is a token.
  if (changed.empty())
    return absl::NotFoundError("no valid token has that id or user; see `accrete token list`");
  RETURN_IF_ERROR(Save(changed, Store::Urgency::kUrgent));
  std::vector<v1::TokenInfo> revoked;
  for (const auto& [hash, info] : changed) {
    Log("token_revoked", {{"id", info.id()}, {"user", info.user()}});
    revoked.push_back(info);
  }
  return revoked;
}

std::optional<v1::TokenInfo> Keyring::Find(absl::string_view token) const {
  const std::string hash = Hash(token);
  const std::lock_guard lock(mutex_);
  const auto found = tokens_.find(hash);
  return found == tokens_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<v1::TokenInfo> Keyring::List() const {
  const std::lock_guard lock(mutex_);
  std::vector<v1::TokenInfo> all;
  all.reserve(tokens_.size());
  for (const auto& [hash, info] : tokens_) all.push_back(info);
  std::ranges::stable_sort(all, {}, &v1::TokenInfo::user);
  return all;
}

absl::Status Keyring::Save(const Tokens& changed, Store::Urgency urgency) {
  const auto write = [&](Database& database, std::set<std::string>& /*released*/) {
    for (const auto& [hash, info] : changed)
      RETURN_IF_ERROR(database.Run("REPLACE INTO tokens VALUES (?, ?)", {hash, &info}));
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(store_.Write(write, urgency));
  const std::lock_guard lock(mutex_);
  for (const auto& [hash, info] : changed) tokens_[hash] = info;
  return absl::OkStatus();
}

}  // namespace accrete
