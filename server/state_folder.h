#ifndef ACCRETE_SERVER_STATE_FOLDER_H_
#define ACCRETE_SERVER_STATE_FOLDER_H_

#include <memory>
#include <optional>
#include <string>

#include "base/files.h"
#include "server/coordinator/coordinator.h"
#include "server/identity.h"

namespace accrete {

// A coordinator with the files that it runs on, which no other process can open meanwhile.
struct State {
  // Makes the folder if need be. FailedPrecondition: another process has it.
  static absl::StatusOr<State> Open(const std::string& folder, CoordinatorOptions options);
  static absl::StatusOr<State> InMemory(CoordinatorOptions options);

  std::optional<Descriptor> lock;
  std::unique_ptr<FileSystem> files;
  std::unique_ptr<Coordinator> coordinator;
};

// Those of an administrator's client.json and of worker.json.
struct RoleTokens {
  std::string client;
  std::string worker;
};

// The tokens in the folder's connection files, or new ones for a file that is gone or whose token
// is revoked. The keyring then admits both.
absl::StatusOr<RoleTokens> LoadRoleTokens(const std::string& folder, Keyring& keyring);

// For a coordinator that is reached at `address`.
absl::Status WriteConnectionFiles(const std::string& folder, const RoleTokens& tokens,
                                  const Identity& identity, const std::string& address);

// Prepares a state folder and its connection files, as a coordinator's start does.
absl::Status InitStateFolder(const std::string& folder, const std::string& address,
                             const CertificateFiles& own);

// Copies a state folder, which may be in use, to a new one that appears whole.
absl::Status BackUpStateFolder(const std::string& folder, const std::string& copy);

}  // namespace accrete

#endif  // ACCRETE_SERVER_STATE_FOLDER_H_
