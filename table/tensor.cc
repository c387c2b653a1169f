#include "table/tensor.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace accrete {
namespace {

size_t CountWords(const TensorCell& cell) {
  return cell.has_bytes ? (cell.size() + sizeof(uint32_t) - 1) / sizeof(uint32_t) : cell.size();
}

}  // namespace

bool TensorCell::AreSound(std::span<const uint32_t> words) {
  if (words.size() < kHeaderWords) return words.empty();
  const TensorCell cell = Of(words);
  return std::max({cell.height, cell.width, cell.channels}) <= kLargestTensor &&
         cell.size() <= kLargestTensor && words.size() == kHeaderWords + CountWords(cell);
}

void TensorCell::CopyTo(float* out) const {
  if (has_bytes) {
    std::copy_n(static_cast<const uint8_t*>(values), size(), out);
  } else if (size() > 0) {
    std::memcpy(out, values, size() * sizeof(float));
  }
}

void TensorCell::AppendTo(std::vector<uint32_t>& words) const {
  if (size() == 0) return;
  words.insert(words.end(), {has_bytes ? 1U : 0U, height, width, channels});
  const size_t first = words.size();
  words.resize(first + CountWords(*this));
  std::memcpy(&words[first], values, size() * (has_bytes ? 1 : sizeof(float)));
}

bool IsTensor(v1::Column::Type type) {
  return type == v1::Column::VECTOR || type == v1::Column::SEQUENCE || type == v1::Column::IMAGE;
}

bool HasPositions(const v1::Column& column) {
  return column.type() == v1::Column::SEQUENCE || column.type() == v1::Column::IMAGE;
}

bool HasTensors(const v1::Schema& schema) {
  return std::ranges::any_of(schema.columns(), IsTensor, &v1::Column::type);
}

bool HasImagesOrSequences(const v1::Schema& schema) {
  return std::ranges::any_of(schema.columns(), HasPositions);
}

v1::Grid GridOf(const v1::Column& column) {
  const auto from_last = [&](int place) {
    return place < column.shape_size() ? column.shape(column.shape_size() - 1 - place) : 1;
  };
  v1::Grid grid;
  grid.set_height(from_last(2));
  grid.set_width(from_last(1));
  grid.set_channels(from_last(0));
  grid.set_is_sequence(column.type() == v1::Column::SEQUENCE);
  return grid;
}

int64_t SizeOf(const v1::Grid& grid) {
  return int64_t{grid.height()} * grid.width() * grid.channels();
}

bool HasSoundShape(const v1::Column& column) {
  if (!IsTensor(column.type())) return column.shape().empty();
  const auto is_size = [](int size) {
    return size > 0 && size <= static_cast<int>(kLargestTensor);
  };
  const auto is_finite = [](double value) { return std::isfinite(value); };
  const int rank = column.type() == v1::Column::VECTOR  ? 1
                   : column.type() == v1::Column::IMAGE ? 3
                                                        : 2;
  const v1::Grid grid = GridOf(column);
  return column.shape_size() == rank && std::ranges::all_of(column.shape(), is_size) &&
         SizeOf(grid) <= static_cast<int64_t>(kLargestTensor) && column.categories().empty() &&
         column.means_size() == grid.channels() && column.deviations_size() == grid.channels() &&
         std::ranges::all_of(column.means(), is_finite) &&
         std::ranges::all_of(column.deviations(), is_finite);
}

bool Suits(const TensorCell& cell, const v1::Grid& grid) {
  const auto width = static_cast<uint32_t>(grid.width());
  return cell.size() == 0 || (std::cmp_equal(cell.height, grid.height()) &&
                              std::cmp_equal(cell.channels, grid.channels()) &&
                              (grid.is_sequence() ? cell.width <= width : cell.width == width));
}

}  // namespace accrete
