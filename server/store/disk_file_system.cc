#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "base/files.h"
#include "base/status.h"
#include "server/store/file_system.h"

namespace accrete {
namespace {

absl::Status Failure(absl::string_view verb, const std::string& name, int error = errno) {
  const std::string cause = std::generic_category().message(error);
  if (error == ENOSPC || error == EDQUOT || error == EFBIG) return DiskIsFull(cause);
  const std::string message =
      absl::StrCat("cannot ", verb, " ", name, " in the state folder: ", cause);
  return error == ENOENT ? absl::NotFoundError(message) : absl::InternalError(message);
}

class DiskFileSystem : public FileSystem {
 public:
  explicit DiskFileSystem(const std::string& folder) : root_(std::filesystem::absolute(folder)) {}

  absl::Status MakeFolder(const std::string& name) override {
    if (mkdir((root_ / name).c_str(), 0700) != 0 && errno != EEXIST) return Failure("make", name);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<std::string>> List(const std::string& folder) override {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(root_ / folder, error), end; entry != end;
         entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    if (error) return Failure("list", folder, error.value());
    return names;
  }

  absl::Status Append(const std::string& name, const Blob& bytes) override {
    const Descriptor file = Open(name, O_WRONLY | O_CREAT | O_APPEND);
    return file.is_open() && file.Write(bytes.bytes()) ? absl::OkStatus() : Failure("write", name);
  }

  absl::StatusOr<Blob> Read(const std::string& name, uint64_t offset, size_t length) override {
    const Descriptor file = Open(name, O_RDONLY);
    if (!file.is_open()) return Failure("read", name);
    std::string bytes(length, '\0');
    for (size_t have = 0; have < bytes.size();) {
      const ssize_t count = TEMP_FAILURE_RETRY(
          pread(file.number(), &bytes[have], length - have, static_cast<off_t>(offset + have)));
      if (count < 0) return Failure("read", name);
      if (count == 0) bytes.resize(have);
      have += count;
    }
    return Blob::Own(std::move(bytes));
  }

  absl::StatusOr<uint64_t> Size(const std::string& name) override {
    struct stat info {};
    if (stat((root_ / name).c_str(), &info) != 0) return Failure("find", name);
    return info.st_size;
  }

  absl::Status Rename(const std::string& from, const std::string& to) override {
    if (rename((root_ / from).c_str(), (root_ / to).c_str()) != 0) return Failure("write", to);
    return absl::OkStatus();
  }

  absl::Status Remove(const std::string& name) override {
    return unlink((root_ / name).c_str()) == 0 ? absl::OkStatus() : Failure("remove", name);
  }

  absl::Status Sync(const std::string& name) override {
    const Descriptor file = Open(name, O_RDONLY);
    return file.is_open() && fsync(file.number()) == 0 ? absl::OkStatus() : Failure("sync", name);
  }

  std::shared_ptr<void> LockBlobs(LockKind kind) override {
    auto folder = std::make_shared<Descriptor>(Open("blobs", O_RDONLY));
    const int how = kind == LockKind::kAwaitShare ? LOCK_SH : LOCK_EX | LOCK_NB;
    // Where locks do not work, no backup can have one.
    const bool is_taken = TEMP_FAILURE_RETRY(flock(folder->number(), how)) != 0 &&
                          (kind == LockKind::kAwaitShare || errno == EWOULDBLOCK);
    return is_taken ? nullptr : folder;
  }

  DatabasePlace PlaceDatabase(const std::string& name) override { return {root_ / name}; }

 private:
  Descriptor Open(const std::string& name, int flags) const {
    return Descriptor(open((root_ / name).c_str(), flags | O_CLOEXEC, 0600));
  }

  const std::filesystem::path root_;
};

}  // namespace

absl::Status DiskIsFull(absl::string_view evidence) {
  return absl::ResourceExhaustedError(absl::StrCat("the state folder's disk is full (", evidence,
                                                   "); free some space, or delete jobs"));
}

std::unique_ptr<FileSystem> OpenDiskFileSystem(const std::string& folder) {
  return std::make_unique<DiskFileSystem>(folder);
}

}  // namespace accrete
