#ifndef ACCRETE_TABLE_READ_DECODE_H_
#define ACCRETE_TABLE_READ_DECODE_H_

#include "absl/status/statusor.h"
#include "base/blob.h"

namespace accrete {

// A text file in UTF-8, UTF-16 or Windows-1252 as valid UTF-8, without a byte-order mark.
// InvalidArgument: it is not text (the message says what it is), or breaks its own encoding.
absl::StatusOr<Blob> DecodeText(const Blob& file);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_DECODE_H_
