#ifndef ACCRETE_TABLE_READ_LIMITS_H_
#define ACCRETE_TABLE_READ_LIMITS_H_

// The largest inputs that are read. docs/data.md lists them for users.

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

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_LIMITS_H_
