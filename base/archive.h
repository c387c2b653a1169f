#ifndef ACCRETE_BASE_ARCHIVE_H_
#define ACCRETE_BASE_ARCHIVE_H_

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "base/blob.h"

namespace accrete {

// A versioned, checksummed list of sections: the envelope of model files.
// docs/model-format.md gives the layout.
struct ArchiveFormat {
  absl::string_view magic;            // Eight bytes.
  absl::string_view noun;             // What messages call it.
  uint64_t version = 0;               // The one written.
  uint64_t oldest_version = version;  // Those from this one on are read.
};

// Sections alone, with no envelope.
Blob JoinSections(std::span<const Blob> sections);
// Slices of `joined`; none if it is damaged.
std::vector<Blob> SplitSections(const Blob& joined);

// The first section of joined ones starts here, after its length.
inline constexpr size_t kFirstSectionAt = sizeof(uint64_t);

// Bytes of a known length that need not be in memory.
struct Source {
  static Source Of(const Blob& blob);

  uint64_t size = 0;
  std::function<absl::Status(const Sink&)> write;
};

// An archive that reads its sections as it is written.
Source StreamArchive(const ArchiveFormat& format, std::vector<Source> sections);

// Returns at least one section, each a slice of `archive` that starts at a multiple of 8 bytes.
// InvalidArgument: not of this format, of another version, or damaged.
absl::StatusOr<std::vector<Blob>> UnpackArchive(const ArchiveFormat& format, const Blob& archive);

}  // namespace accrete

#endif  // ACCRETE_BASE_ARCHIVE_H_
