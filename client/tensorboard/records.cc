#include "client/tensorboard/records.h"

#include <bit>
#include <cstdint>
#include <cstring>

#include "base/checksum.h"

namespace accrete::tensorboard {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename Number>
absl::string_view BytesOf(const Number& number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

void AppendChecked(absl::string_view bytes, std::string& file) {
  const uint32_t checksum = MaskedChecksum(bytes);
  for (const absl::string_view part : {bytes, BytesOf(checksum)})
    file.append(part.data(), part.size());
}

std::optional<absl::string_view> TakeChecked(uint64_t size, absl::string_view& file) {
  if (size > file.size() || size > INT32_MAX) return std::nullopt;
  const absl::string_view bytes = file.substr(0, size);
  const uint32_t checksum = MaskedChecksum(bytes);
  if (file.substr(size, sizeof(checksum)) != BytesOf(checksum)) return std::nullopt;
  file.remove_prefix(size + sizeof(checksum));
  return bytes;
}

}  // namespace

void AppendRecord(absl::string_view record, std::string& file) {
  const uint64_t size = record.size();
  AppendChecked(BytesOf(size), file);
  AppendChecked(record, file);
}

std::optional<absl::string_view> TakeRecord(absl::string_view& file) {
  absl::string_view rest = file;
  uint64_t size = 0;
  const std::optional<absl::string_view> header = TakeChecked(sizeof(size), rest);
  if (!header) return std::nullopt;
  std::memcpy(&size, header->data(), sizeof(size));
  const std::optional<absl::string_view> record = TakeChecked(size, rest);
  if (record) file = rest;
  return record;
}

}  // namespace accrete::tensorboard
