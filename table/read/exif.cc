#include "table/read/exif.h"

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "table/read/byte_order.h"

namespace accrete {
namespace {

// The TIFF structure in the first APP1 segment that has one.
absl::string_view FindExif(absl::string_view jpeg) {
  constexpr char kApp1 = '\xe1';
  constexpr char kStartOfScan = '\xda';
  jpeg = absl::ClippedSubstr(jpeg, 2);
  while (jpeg.size() >= 4 && jpeg[0] == '\xff' && jpeg[1] != kStartOfScan) {
    const size_t length = ReadUnsigned(jpeg.substr(2, 2), std::endian::big);
    absl::string_view segment = absl::ClippedSubstr(jpeg.substr(2, length), 2);
    if (jpeg[1] == kApp1 && absl::ConsumePrefix(&segment, {"Exif\0\0", 6})) return segment;
    jpeg = absl::ClippedSubstr(jpeg, 2 + length);
  }
  return {};
}

}  // namespace

Orientation ReadOrientation(absl::string_view jpeg) {
  constexpr uint64_t kOrientationTag = 0x0112;
  constexpr size_t kEntrySize = 12;
  const absl::string_view tiff = FindExif(jpeg);
  const std::endian order = absl::StartsWith(tiff, "MM") ? std::endian::big : std::endian::little;
  const auto number = [&](size_t place, size_t size) {
    return ReadUnsigned(absl::ClippedSubstr(tiff, place, size), order);
  };
  const size_t directory = number(4, 4);
  for (size_t i = 0; i < number(directory, 2); ++i) {
    const size_t entry = directory + 2 + i * kEntrySize;
    if (number(entry, 2) != kOrientationTag) continue;
    const uint64_t code = number(entry + 8, 2);
    return {.reverses_rows = code == 3 || code == 4 || code == 6 || code == 7,
            .reverses_columns = code == 2 || code == 3 || code == 7 || code == 8,
            .swaps_axes = code >= 5 && code <= 8};
  }
  return {};
}

}  // namespace accrete
