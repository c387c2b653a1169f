#include "server/state_folder.h"

#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"
#include "proto/rpc/connection_file.h"
#include "server/address.h"
#include "server/store/backup.h"
#include "server/store/schema.h"

namespace accrete {
namespace {

namespace fs = std::filesystem;

constexpr const char* kClientFile = "client.json";
constexpr const char* kWorkerFile = "worker.json";

absl::StatusOr<std::string> LoadToken(const std::string& path, Keyring& keyring,
                                      const std::string& user, v1::TokenInfo::Role role) {
  std::string token = ReadConnectionFile(path).value_or(Connection()).token;
  const std::optional<v1::TokenInfo> known = keyring.Find(token);
  if (known && !known->revoked()) return token;
  // A deployment may bring the files of `init` to an empty store, which takes up their tokens.
  if (known || token.empty()) token = Keyring::NewToken();
  RETURN_IF_ERROR(keyring.Add(token, user, role).status());
  return token;
}

// A restart should not need free space.
absl::Status WriteIfChanged(const std::string& path, const Connection& connection) {
  if (ReadConnectionFile(path).value_or(Connection()) == connection) return absl::OkStatus();
  return WriteConnectionFile(path, connection);
}

absl::Status CopySecrets(const std::string& from, const std::string& to) {
  for (const char* name : {kIdentityFile, kClientFile, kWorkerFile}) {
    const absl::StatusOr<Blob> file = ReadFile(absl::StrCat(from, "/", name));
    if (absl::IsNotFound(file.status())) continue;
    RETURN_IF_ERROR(file.status());
    RETURN_IF_ERROR(WriteFile(absl::StrCat(to, "/", name), file->bytes(), {.mode = 0600}));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<State> State::Open(const std::string& folder, CoordinatorOptions options) {
  RETURN_IF_ERROR(MakePrivateFolder(folder));
  ASSIGN_OR_RETURN(Descriptor lock, LockFolder(folder));
  State state{std::move(lock), OpenDiskFileSystem(folder)};
  ASSIGN_OR_RETURN(state.coordinator,
                   At(folder, Coordinator::Open(*state.files, std::move(options))));
  return state;
}

absl::StatusOr<State> State::InMemory(CoordinatorOptions options) {
  State state{.files = MakeMemoryFileSystem()};
  ASSIGN_OR_RETURN(state.coordinator, Coordinator::Open(*state.files, std::move(options)));
  return state;
}

absl::StatusOr<RoleTokens> LoadRoleTokens(const std::string& folder, Keyring& keyring) {
  RoleTokens tokens;
  ASSIGN_OR_RETURN(tokens.client,
                   LoadToken(folder + "/" + kClientFile, keyring, "admin", v1::TokenInfo::ADMIN));
  ASSIGN_OR_RETURN(tokens.worker,
                   LoadToken(folder + "/" + kWorkerFile, keyring, "worker", v1::TokenInfo::WORKER));
  return tokens;
}

absl::Status WriteConnectionFiles(const std::string& folder, const RoleTokens& tokens,
                                  const Identity& identity, const std::string& address) {
  RETURN_IF_ERROR(WriteIfChanged(folder + "/" + kWorkerFile,
                                 {address, tokens.worker, identity.trusted, identity.server_name}));
  return WriteIfChanged(folder + "/" + kClientFile,
                        {address, tokens.client, identity.trusted, identity.server_name});
}

absl::Status InitStateFolder(const std::string& folder, const std::string& address,
                             const CertificateFiles& own) {
  ASSIGN_OR_RETURN(const Address parsed, Address::Parse(address));
  if (parsed.port == 0) return BadInput("name the port that the coordinator will have, not 0");
  ASSIGN_OR_RETURN(const State state, State::Open(folder, {}));
  ASSIGN_OR_RETURN(const Identity identity, LoadIdentity(folder, own, parsed.BareHost()));
  ASSIGN_OR_RETURN(const RoleTokens tokens, LoadRoleTokens(folder, state.coordinator->keyring()));
  return WriteConnectionFiles(folder, tokens, identity, parsed.Dialable(0));
}

absl::Status BackUpStateFolder(const std::string& folder, const std::string& copy) {
  std::error_code error;
  if (!fs::exists(fs::path(folder) / kStoreFile, error))
    return BadInput(folder, " is not a state folder; name the coordinator's --state");
  if (fs::exists(copy, error)) return BadInput(copy, " is already there; choose a new name");
  const fs::path parent = (fs::absolute(copy, error) / "").parent_path().parent_path();
  const std::string draft = parent / (".accrete-" + RandomHex(8));
  RETURN_IF_ERROR(MakePrivateFolder(draft));
  const absl::Cleanup remove_draft = [&] { fs::remove_all(draft, error); };
  RETURN_IF_ERROR(At("the backup failed", CopyStore(folder, draft)));
  RETURN_IF_ERROR(CopySecrets(folder, draft));
  RETURN_IF_ERROR(OpenDiskFileSystem(draft)->Sync("."));
  fs::rename(draft, copy, error);
  if (error) return absl::UnknownError(absl::StrCat("cannot write ", copy, ": ", error.message()));
  return OpenDiskFileSystem(parent)->Sync(".");
}

}  // namespace accrete
