#ifndef ACCRETE_TABLE_READ_BYTE_ORDER_H_
#define ACCRETE_TABLE_READ_BYTE_ORDER_H_

#include <bit>
#include <cstdint>

#include "absl/strings/string_view.h"

namespace accrete {

// The number that up to eight bytes spell, wherever they lie in memory.
inline uint64_t ReadUnsigned(absl::string_view bytes, std::endian order) {
  uint64_t number = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    const size_t place = order == std::endian::big ? i : bytes.size() - 1 - i;
    number = (number << 8) | static_cast<uint8_t>(bytes[place]);
  }
  return number;
}

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_BYTE_ORDER_H_
