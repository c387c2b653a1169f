#include "base/checksum.h"

#include <isa-l/crc.h>

#include <bit>

namespace accrete {

uint32_t MaskedChecksum(absl::string_view bytes) {
  constexpr uint32_t kMask = 0xa282ead8;
  // ISA-L only reads them.
  auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
  const uint32_t crc = ~crc32_iscsi(data, static_cast<int>(bytes.size()), ~uint32_t{0});
  return std::rotr(crc, 15) + kMask;
}

}  // namespace accrete
