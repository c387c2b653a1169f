#include "table/read/tfrecord.h"

#include <algorithm>

#include "base/checksum.h"
#include "base/status.h"
#include "table/read/byte_order.h"

namespace accrete {
namespace {

constexpr size_t kLengthSize = 8;
constexpr size_t kChecksumSize = 4;
constexpr size_t kHeaderSize = kLengthSize + kChecksumSize;

// Whether the first `size` bytes are followed by their checksum.
bool IsIntact(absl::string_view bytes, size_t size) {
  return MaskedChecksum(bytes.substr(0, size)) ==
         ReadUnsigned(bytes.substr(size, kChecksumSize), std::endian::little);
}

std::string Place(size_t index, size_t start) {
  return absl::StrCat("record ", index + 1, ", at byte ", start);
}

}  // namespace

bool IsTfRecord(absl::string_view bytes) {
  return bytes.size() >= kHeaderSize && IsIntact(bytes, kLengthSize);
}

bool ResemblesTfRecord(absl::string_view bytes) {
  // The upper half of a length is zeros, and an example starts with the tag of its first field.
  return bytes.size() > kHeaderSize && bytes[kHeaderSize] == '\x0a' &&
         std::ranges::count(bytes.substr(3, kLengthSize - 3), '\0') >= 4;
}

absl::StatusOr<std::vector<absl::string_view>> SplitRecords(absl::string_view file) {
  std::vector<absl::string_view> records;
  for (size_t start = 0; start < file.size();) {
    const auto refuse = [&](absl::string_view problem) {
      return BadInput(Place(records.size(), start), ", ", problem,
                      "; get a fresh copy of the file");
    };
    absl::string_view rest = file.substr(start);
    if (rest.size() < kHeaderSize + kChecksumSize) return refuse("is cut short");
    if (!IsIntact(rest, kLengthSize)) return refuse("is damaged: its length fails its checksum");
    const size_t size = ReadUnsigned(rest.substr(0, kLengthSize), std::endian::little);
    rest.remove_prefix(kHeaderSize);
    if (size > rest.size() - kChecksumSize) return refuse("is cut short");
    if (size > INT32_MAX) return refuse("is past the limit of 2 GiB");
    if (!IsIntact(rest, size)) return refuse("is damaged: its data fail their checksum");
    records.push_back(rest.substr(0, size));
    start += kHeaderSize + size + kChecksumSize;
  }
  return records;
}

std::string PlaceOfRecord(absl::string_view file, absl::string_view record, size_t index) {
  return Place(index, record.data() - file.data() - kHeaderSize);
}

}  // namespace accrete
