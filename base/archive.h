#ifndef ACCRETE_BASE_ARCHIVE_H_
#define ACCRETE_BASE_ARCHIVE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "base/blob.h"

namespace accrete {

// A versioned, checksummed list of sections: the envelope of model files.
// docs/model-format.md gives the layout.
struct ArchiveFormat {
  absl::string_view magic;  // Eight bytes.
  absl::string_view noun;   // What messages call it.
  uint64_t version = 0;     // The one written and read.
};

// Sections alone, with no envelope.
Blob JoinSections(std::span<const Blob> sections);
// Slices of `joined`; none if it is damaged.
std::vector<Blob> SplitSections(const Blob& joined);

Blob PackArchive(const ArchiveFormat& format, std::span<const Blob> sections);

// Returns at least one section, each a slice of `archive` that starts at a multiple of 8 bytes.
// InvalidArgument: not of this format, of another version, or damaged.
absl::StatusOr<std::vector<Blob>> UnpackArchive(const ArchiveFormat& format, const Blob& archive);

}  // namespace accrete

#endif  // ACCRETE_BASE_ARCHIVE_H_
