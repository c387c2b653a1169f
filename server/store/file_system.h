#ifndef ACCRETE_SERVER_STORE_FILE_SYSTEM_H_
#define ACCRETE_SERVER_STORE_FILE_SYSTEM_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/blob.h"

namespace accrete {

// The files of one state folder, by names within it. A crash may undo whatever has not been synced.
// Thread-safe, as long as one file has one writer.
//
// NotFound: there is no such file. ResourceExhausted: the disk is full. Internal: anything else.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  virtual absl::Status MakeFolder(const std::string& name) = 0;
  virtual absl::StatusOr<std::vector<std::string>> List(const std::string& folder) = 0;

  // Makes the file if need be, for its owner alone.
  virtual absl::Status Append(const std::string& name, const Blob& bytes) = 0;
  // Gives fewer bytes only at the file's end.
  virtual absl::StatusOr<Blob> Read(const std::string& name, uint64_t offset, size_t length) = 0;
  virtual absl::StatusOr<uint64_t> Size(const std::string& name) = 0;
  virtual absl::Status Rename(const std::string& from, const std::string& to) = 0;
  virtual absl::Status Remove(const std::string& name) = 0;
  // Makes a file's bytes durable, or a folder's names. The top folder is ".".
  virtual absl::Status Sync(const std::string& name) = 0;

  // Between processes, and held while the result lives. A backup waits for its share of the lock,
  // and a coordinator only tries for all of it. Null: it is not to be had.
  enum class LockKind { kAwaitShare, kTryForAll };
  virtual std::shared_ptr<void> LockBlobs(LockKind /*kind*/) { return std::make_shared<int>(); }

  // What to tell SQLite, so that it keeps a database of this name among these files.
  struct DatabasePlace {
    std::string path;
    const char* vfs = nullptr;
  };
  virtual DatabasePlace PlaceDatabase(const std::string& name) = 0;
};

absl::Status DiskIsFull(absl::string_view evidence);

std::unique_ptr<FileSystem> OpenDiskFileSystem(const std::string& folder);

// It ends with the process. A file that was written in one piece shares that blob's bytes.
std::unique_ptr<FileSystem> MakeMemoryFileSystem();

}  // namespace accrete

#endif  // ACCRETE_SERVER_STORE_FILE_SYSTEM_H_
