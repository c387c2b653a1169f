#include "server/state_folder.h"

#include <array>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "base/log.h"
#include "base/status.h"
#include "proto/rpc/connection_file.h"
#include "server/address.h"
#include "server/store/backup.h"
#include "server/store/schema.h"

namespace accrete {
namespace {

namespace fs = std::filesystem;

struct RoleFile {
  std::string In(const std::string& folder) const { return absl::StrCat(folder, "/", name); }
  Connection Read(const std::string& folder) const {
    return ReadConnectionFile(In(folder)).value_or(Connection());
  }

  const char* name;
  const char* user;
  v1::TokenInfo::Role role;
};

constexpr RoleFile kWorkerFile = {"worker.json", "worker", v1::TokenInfo::WORKER};
constexpr RoleFile kClientFile = {"client.json", "admin", v1::TokenInfo::ADMIN};
constexpr RoleFile kServerFile = {"ps.json", "ps", v1::TokenInfo::PS};
// The client's comes last, so whoever waits for it finds them all.
constexpr std::array kRoleFiles = {kServerFile, kWorkerFile, kClientFile};

absl::Status CopySecrets(const std::string& from, const std::string& to) {
  for (const char* name : {kIdentityFile, kClientFile.name, kWorkerFile.name, kServerFile.name}) {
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

absl::Status AdmitConnectionFiles(const std::string& folder, Keyring& keyring) {
  for (const RoleFile& file : kRoleFiles) {
    const std::string token = file.Read(folder).token;
    if (!token.empty() && !keyring.Find(token))
      RETURN_IF_ERROR(keyring.Add(token, file.user, file.role).status());
  }
  return absl::OkStatus();
}

absl::Status WriteConnectionFiles(const std::string& folder, Keyring& keyring,
                                  const Identity& identity, const std::string& address) {
  for (const RoleFile& file : kRoleFiles) {
    const Connection before = file.Read(folder);
    Connection after{address, before.token, identity.trusted, identity.server_name};
    if (const auto known = keyring.Find(after.token); !known || known->revoked()) {
      after.token = Keyring::NewToken();
      RETURN_IF_ERROR(keyring.Add(after.token, file.user, file.role).status());
    }
    // A restart should not need free space.
    if (after == before) continue;
    RETURN_IF_ERROR(WriteConnectionFile(file.In(folder), after));
    if (!before.token.empty() &&
        (after.certificate != before.certificate || after.server_name != before.server_name)) {
      Log("certificate_changed", {{"detail", absl::StrCat("earlier copies of ", file.name,
                                                          " no longer trust this coordinator")}});
    }
  }
  return absl::OkStatus();
}

absl::Status InitStateFolder(const std::string& folder, const std::string& address,
                             const CertificateFiles& own) {
  std::string dialled = address.empty() ? kClientFile.Read(folder).address : address;
  if (dialled.empty()) dialled = kDefaultAddress;
  ASSIGN_OR_RETURN(const Address parsed, Address::Parse(dialled));
  if (parsed.port == 0) return BadInput("name the port that the coordinator will have, not 0");
  ASSIGN_OR_RETURN(const State state, State::Open(folder, {}));
  ASSIGN_OR_RETURN(const Identity identity, LoadIdentity(folder, own, parsed.BareHost()));
  RETURN_IF_ERROR(AdmitConnectionFiles(folder, state.coordinator->keyring()));
  return WriteConnectionFiles(folder, state.coordinator->keyring(), identity, parsed.Dialable(0));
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
  ASSIGN_OR_RETURN(const std::vector<std::string> left_out,
                   At("the backup failed", CopyStore(folder, draft)));
  RETURN_IF_ERROR(CopySecrets(folder, draft));
  RETURN_IF_ERROR(OpenDiskFileSystem(draft)->Sync("."));
  fs::rename(draft, copy, error);
  if (error) return absl::UnknownError(absl::StrCat("cannot write ", copy, ": ", error.message()));
  RETURN_IF_ERROR(OpenDiskFileSystem(parent)->Sync("."));
  if (left_out.empty()) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat(copy, " has all but these files, which are damaged or missing in ", folder,
                   "; copy them back from an earlier backup, or delete their jobs:\n  ",
                   absl::StrJoin(left_out, "\n  ")));
}

}  // namespace accrete
