#ifndef ACCRETE_BASE_CHECKSUM_H_
#define ACCRETE_BASE_CHECKSUM_H_

#include <cstdint>

#include "absl/strings/string_view.h"

namespace accrete {

// CRC-32C under the mask of the TFRecord format, of at most INT32_MAX bytes.
uint32_t MaskedChecksum(absl::string_view bytes);

}  // namespace accrete

#endif  // ACCRETE_BASE_CHECKSUM_H_
