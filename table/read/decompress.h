#ifndef ACCRETE_TABLE_READ_DECOMPRESS_H_
#define ACCRETE_TABLE_READ_DECOMPRESS_H_

#include "absl/status/statusor.h"
#include "base/blob.h"

namespace accrete {

// The content of a gzip or zstd file, known by its first bytes. Any other file comes back as it is.
// InvalidArgument: it is cut short, damaged, or grows past the limits.
absl::StatusOr<Blob> Decompress(const Blob& file);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_DECOMPRESS_H_
