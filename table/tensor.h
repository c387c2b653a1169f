#ifndef ACCRETE_TABLE_TENSOR_H_
#define ACCRETE_TABLE_TENSOR_H_

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "accrete/v1/table.pb.h"

// A cell of a vector, a sequence or an image. Its words are the same in a text table and in a
// field: whether it has bytes, its height, width and channels, and then its values position by
// position, as bytes or floats, with zeros up to a whole word. A gap has no words.

namespace accrete {

// The most values in one cell.
inline constexpr size_t kLargestTensor = size_t{1} << 20;

struct TensorCell {
  static constexpr size_t kHeaderWords = 4;

  // Of words that are sound, and outlive the cell.
  static TensorCell Of(std::span<const uint32_t> words) {
    if (words.empty()) return {};
    return {words[0] != 0, words[1], words[2], words[3], words.data() + kHeaderWords};
  }
  static bool AreSound(std::span<const uint32_t> words);

  size_t size() const { return size_t{height} * width * channels; }
  // `out` has room for size() values.
  void CopyTo(float* out) const;
  void AppendTo(std::vector<uint32_t>& words) const;

  bool has_bytes = false;
  uint32_t height = 0;
  uint32_t width = 0;
  uint32_t channels = 0;
  const void* values = nullptr;
};

bool IsTensor(v1::Column::Type type);
// Whether it is an image or a sequence, whose positions have neighbours.
bool HasPositions(const v1::Column& column);
// Whether any column is such.
bool HasTensors(const v1::Schema& schema);
bool HasImagesOrSequences(const v1::Schema& schema);

// A vector's values are the channels of one position. The column's cells have this grid, though a
// sequence's may be shorter.
v1::Grid GridOf(const v1::Column& column);
int64_t SizeOf(const v1::Grid& grid);
// Whether its shape and its moments suit its type.
bool HasSoundShape(const v1::Column& column);
bool Suits(const TensorCell& cell, const v1::Grid& grid);

}  // namespace accrete

#endif  // ACCRETE_TABLE_TENSOR_H_
