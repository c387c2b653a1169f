#ifndef ACCRETE_TABLE_READ_LIMITS_H_
#define ACCRETE_TABLE_READ_LIMITS_H_

// The largest inputs that are read. docs/data.md and docs/tensors.md list them for users.

#include <algorithm>
#include <cstddef>

namespace accrete {

inline constexpr size_t kLargestCell = size_t{16} << 20;
inline constexpr size_t kMostColumns = 50'000;
inline constexpr size_t kDeepestNesting = 32;

// Of a table's text, once decompressed and in UTF-8. Places within it fit in 32 bits.
inline constexpr size_t kLargestText = 4'000'000'000;
// A compressed file may always grow to this size, and past it by this factor.
inline constexpr size_t kFreeExpansion = size_t{256} << 20;
inline constexpr size_t kLargestExpansion = 500;

inline size_t LargestContent(size_t compressed_size) {
  return std::clamp(compressed_size * kLargestExpansion, kFreeExpansion, kLargestText);
}

// Of rows times columns, where rows name their own columns: names that differ from row to row would
// make a table far larger than its file.
inline size_t MostSparseCells(size_t file_size) {
  return std::max<size_t>(50'000'000, 10 * file_size);
}

// Of a PNG or JPEG file.
inline constexpr size_t kMostPixels = size_t{1} << 26;
// A larger picture is shrunk to so many as it is read, so that a folder of photos fits in memory.
inline constexpr size_t kMostKeptPixels = size_t{1} << 15;

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_LIMITS_H_
