#include "base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "base/secret.h"
#include "base/status.h"

namespace accrete {
namespace {

namespace fs = std::filesystem;

absl::Status LastError(absl::string_view verb, const std::string& path) {
  const int error = errno;
  const std::string message =
      absl::StrCat("cannot ", verb, " ", path, ": ", std::generic_category().message(error));
  // The user named something that is there, but is the wrong kind of thing.
  if (error == EISDIR || error == ENOTDIR) return absl::InvalidArgumentError(message);
  return {absl::ErrnoToStatusCode(error), message};
}

absl::StatusOr<Blob> ReadAll(int descriptor, const std::string& name, size_t limit) {
  constexpr size_t kStep = size_t{1} << 16;
  struct stat info {};
  if (fstat(descriptor, &info) != 0) return LastError("read", name);
  std::string bytes;
  for (size_t size = info.st_size; size <= limit; size = bytes.size()) {
    if (bytes.empty()) bytes.reserve(size + kStep);
    const size_t offset = bytes.size();
    bytes.resize(offset + kStep);
    const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, &bytes[offset], kStep));
    if (count < 0) return LastError("read", name);
    bytes.resize(offset + count);
    if (count == 0) return Blob::Own(std::move(bytes));
  }
  return BadInput(name, " is larger than the limit of ", limit / 1'000'000, " MB");
}

fs::path Resolve(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? fs::path(path) : resolved;
}

}  // namespace

Descriptor::~Descriptor() {
  if (is_open()) close(number_);
}

bool Descriptor::Write(absl::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(number_, bytes.data(), bytes.size()));
    if (written < 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

absl::StatusOr<Blob> ReadFile(const std::string& path, size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) return LastError("read", path);
  return ReadAll(file.number(), path, limit);
}

absl::StatusOr<Blob> MapFile(const std::string& path) {
  return MapFile(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)), path);
}

absl::StatusOr<Blob> MapFile(const Descriptor& file, const std::string& name) {
  struct stat info {};
  if (!file.is_open() || fstat(file.number(), &info) != 0) return LastError("read", name);
  const size_t size = info.st_size;
  if (!S_ISREG(info.st_mode) || size == 0) return ReadAll(file.number(), name, SIZE_MAX);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file.number(), 0);
  if (start == MAP_FAILED) return LastError("read", name);
  return Blob(std::shared_ptr<void>(start, [size](void* mapped) { munmap(mapped, size); }),
              {static_cast<const char*>(start), size});
}

absl::StatusOr<Blob> ReadStandardInput(size_t limit) {
  return ReadAll(STDIN_FILENO, "standard input", limit);
}

absl::Status WriteFile(const std::string& path, absl::string_view bytes, WriteOptions options) {
  return StreamFile(
      path, [&](const Sink& sink) { return sink(bytes); }, options);
}

absl::Status StreamFile(const std::string& path,
                        const std::function<absl::Status(const Sink&)>& write,
                        WriteOptions options) {
  const auto fill = [&](const Descriptor& file) {
    return write([&](absl::string_view bytes) {
      return file.Write(bytes) ? absl::OkStatus() : LastError("write", path);
    });
  };
  if (struct stat info{}; options.replace && stat(path.c_str(), &info) == 0) {
    if (!S_ISREG(info.st_mode)) {
      const Descriptor stream(open(path.c_str(), O_WRONLY | O_CLOEXEC));
      return stream.is_open() ? fill(stream) : LastError("write", path);
    }
    options.mode &= info.st_mode;
  }

  const fs::path target = Resolve(path);
  const fs::path draft = target.parent_path() / (".accrete-" + RandomHex(8));
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, options.mode));
  if (!file.is_open()) return LastError("write", path);
  const absl::Cleanup remove_draft = [&] { unlink(draft.c_str()); };
  RETURN_IF_ERROR(fill(file));
  if (fsync(file.number()) != 0) return LastError("write", path);

  if (!options.replace) {
    // Claims the name first. Hard links and RENAME_NOREPLACE are missing from some file systems.
    const Descriptor claim(
        open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, options.mode));
    if (!claim.is_open()) return LastError("write", path);
  }
  if (rename(draft.c_str(), target.c_str()) != 0) return LastError("write", path);
  // Makes the new name durable. The file is already whole, so a refusal here is no failure.
  const Descriptor folder(open(target.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (folder.is_open()) fsync(folder.number());
  return absl::OkStatus();
}

absl::Status CheckWritable(const std::string& path) {
  std::error_code ignored;
  const fs::file_status found = fs::status(path, ignored);
  if (fs::is_directory(found)) return BadInput(path, " is a folder; name a file inside it");
  if (fs::exists(found) && access(path.c_str(), W_OK) != 0) return LastError("write", path);
  if (fs::is_other(found)) return absl::OkStatus();
  const fs::path folder = Resolve(path).parent_path() / "";
  return access(folder.c_str(), W_OK | X_OK) == 0 ? absl::OkStatus() : LastError("write", path);
}

absl::Status MakePrivateFolder(const std::string& folder) {
  std::error_code error;
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
  return error ? BadInput("cannot make the folder ", folder, ": ", error.message())
               : absl::OkStatus();
}

absl::StatusOr<Descriptor> LockFolder(const std::string& folder) {
  const std::string path = folder + "/lock";
  Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file.is_open()) return LastError("write", path);
  if (flock(file.number(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) return LastError("lock", path);
  return absl::FailedPreconditionError(absl::StrCat(
      folder, " is in use by another process; stop that one or choose another folder"));
}

}  // namespace accrete
