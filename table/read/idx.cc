#include "table/read/idx.h"

#include <optional>
#include <utility>
#include <vector>

#include "base/status.h"
#include "table/read/arrays.h"
#include "table/read/byte_order.h"

namespace accrete {
namespace {

constexpr size_t kWord = 4;

std::optional<ItemType> TypeOf(char code) {
  switch (code) {
    case 0x08:
      return ItemType{ItemType::kUnsigned, 1, std::endian::big};
    case 0x09:
      return ItemType{ItemType::kSigned, 1, std::endian::big};
    case 0x0b:
      return ItemType{ItemType::kSigned, 2, std::endian::big};
    case 0x0c:
      return ItemType{ItemType::kSigned, 4, std::endian::big};
    case 0x0d:
      return ItemType{ItemType::kFloat, 4, std::endian::big};
    case 0x0e:
      return ItemType{ItemType::kFloat, 8, std::endian::big};
    default:
      return std::nullopt;
  }
}

}  // namespace

bool IsIdx(absl::string_view bytes) {
  return bytes.size() >= kWord && bytes[0] == 0 && bytes[1] == 0 && TypeOf(bytes[2]) &&
         bytes[3] > 0;
}

absl::StatusOr<TextTable> ParseIdx(absl::string_view bytes) {
  const ItemType type = TypeOf(bytes[2]).value_or(ItemType());
  std::vector<size_t> shape(static_cast<uint8_t>(bytes[3]));
  const size_t header_size = kWord * (1 + shape.size());
  if (bytes.size() < header_size)
    return BadInput("the IDX file is cut short in its header; get a fresh copy of it");
  for (size_t i = 0; i < shape.size(); ++i)
    shape[i] = ReadUnsigned(bytes.substr(kWord * (1 + i), kWord), std::endian::big);
  ASSIGN_OR_RETURN(Array array, Array::Of(bytes.substr(header_size), std::move(shape), type.size));
  array.type = type;
  TextTable table;
  RETURN_IF_ERROR(AddArray(DefaultName(array), array, table));
  return table;
}

}  // namespace accrete
