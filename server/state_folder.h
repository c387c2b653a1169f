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

// A deployment may bring the connection files of `init` to an empty store, which takes up their
// tokens.
absl::Status AdmitConnectionFiles(const std::string& folder, Keyring& keyring);

// Writes an administrator's client.json, a worker.json and a ps.json, for a coordinator that is
// reached at `address`. A file keeps its token if that is valid.
absl::Status WriteConnectionFiles(const std::string& folder, Keyring& keyring,
                                  const Identity& identity, const std::string& address);

// Prepares a state folder and its connection files, as a coordinator's start does. Without an
// address, the files keep theirs.
absl::Status InitStateFolder(const std::string& folder, const std::string& address,
                             const CertificateFiles& own);

// Copies a state folder, which may be in use, to a new one that appears whole.
// DataLoss: the copy is made, but lacks the damaged blobs that the message lists.
absl::Status BackUpStateFolder(const std::string& folder, const std::string& copy);

}  // namespace accrete

#endif  // ACCRETE_SERVER_STATE_FOLDER_H_
