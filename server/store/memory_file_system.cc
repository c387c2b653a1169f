#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "absl/strings/match.h"
#include "base/status.h"
#include "server/store/file_system.h"

namespace accrete {
namespace {

class MemoryFileSystem : public FileSystem {
 public:
  absl::Status MakeFolder(const std::string& /*name*/) override { return absl::OkStatus(); }

  absl::StatusOr<std::vector<std::string>> List(const std::string& folder) override {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> names;
    for (const auto& [name, pieces] : files_) {
      if (absl::StartsWith(name, folder + "/")) names.push_back(name.substr(folder.size() + 1));
    }
    return names;
  }

  absl::Status Append(const std::string& name, const Blob& bytes) override {
    const std::lock_guard lock(mutex_);
    std::vector<Blob>& pieces = files_[name];
    if (bytes.size() > 0) pieces.push_back(bytes);
    return absl::OkStatus();
  }

  absl::StatusOr<Blob> Read(const std::string& name, uint64_t offset, size_t length) override {
    const std::lock_guard lock(mutex_);
    const auto file = files_.find(name);
    if (file == files_.end()) return Missing(name);
    if (file->second.size() != 1) file->second = {Join(file->second)};
    const Blob& whole = file->second.front();
    return whole.Slice(std::min<uint64_t>(offset, whole.size()), length);
  }

  absl::StatusOr<uint64_t> Size(const std::string& name) override {
    const std::lock_guard lock(mutex_);
    const auto file = files_.find(name);
    if (file == files_.end()) return Missing(name);
    return TotalSize(file->second);
  }

  absl::Status Rename(const std::string& from, const std::string& to) override {
    const std::lock_guard lock(mutex_);
    auto file = files_.extract(from);
    if (file.empty()) return Missing(from);
    files_[to] = std::move(file.mapped());
    return absl::OkStatus();
  }

  absl::Status Remove(const std::string& name) override {
    const std::lock_guard lock(mutex_);
    return files_.erase(name) > 0 ? absl::OkStatus() : Missing(name);
  }

  absl::Status Sync(const std::string& /*name*/) override { return absl::OkStatus(); }

  DatabasePlace PlaceDatabase(const std::string& /*name*/) override { return {":memory:"}; }

 private:
  static absl::Status Missing(const std::string& name) {
    return absl::NotFoundError("there is no file " + name);
  }

  static size_t TotalSize(const std::vector<Blob>& pieces) {
    size_t size = 0;
    for (const Blob& piece : pieces) size += piece.size();
    return size;
  }

  static Blob Join(const std::vector<Blob>& pieces) {
    std::string bytes;
    bytes.reserve(TotalSize(pieces));
    for (const Blob& piece : pieces) absl::StrAppend(&bytes, piece.bytes());
    return Blob::Own(std::move(bytes));
  }

  std::mutex mutex_;  // Guards the files, whose pieces are joined when they are first read.
  std::map<std::string, std::vector<Blob>> files_;
};

}  // namespace

std::unique_ptr<FileSystem> MakeMemoryFileSystem() { return std::make_unique<MemoryFileSystem>(); }

}  // namespace accrete
