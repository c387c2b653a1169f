#ifndef ACCRETE_BASE_FILES_H_
#define ACCRETE_BASE_FILES_H_

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "base/blob.h"

namespace accrete {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor();

  int number() const { return number_; }
  bool is_open() const { return number_ >= 0; }

  // False, with errno set, unless all of the bytes were written.
  bool Write(absl::string_view bytes) const;

 private:
  int number_;
};

// InvalidArgument: it has more than `limit` bytes.
absl::StatusOr<Blob> ReadFile(const std::string& path, size_t limit = SIZE_MAX);
// Maps a regular file into memory, and reads any other. The file may be replaced while the blob
// lives, as WriteFile does it, but not cut short.
absl::StatusOr<Blob> MapFile(const std::string& path);
// The same for a file that is open. Errors call it `name`.
absl::StatusOr<Blob> MapFile(const Descriptor& file, const std::string& name);
absl::StatusOr<Blob> ReadStandardInput(size_t limit);

struct WriteOptions {
  mode_t mode = 0666;   // Before the umask. A file that is replaced never becomes more open.
  bool replace = true;  // Otherwise a path that is taken gives AlreadyExists.
};

// After a failure or a crash, `path` holds either what it held before or all of `bytes`.
// Links are followed. Devices and pipes, such as /dev/stdout, are written in place.
absl::Status WriteFile(const std::string& path, absl::string_view bytes, WriteOptions options = {});
// The same for bytes that `write` gives its sink piece by piece.
absl::Status StreamFile(const std::string& path,
                        const std::function<absl::Status(const Sink&)>& write,
                        WriteOptions options = {});

// Finds out before long work whether WriteFile will be allowed.
absl::Status CheckWritable(const std::string& path);

// Makes a folder that only its owner can enter, unless it is there.
absl::Status MakePrivateFolder(const std::string& folder);

// Holds `folder` until the result is destroyed. FailedPrecondition: another process holds it.
absl::StatusOr<Descriptor> LockFolder(const std::string& folder);

}  // namespace accrete

#endif  // ACCRETE_BASE_FILES_H_
