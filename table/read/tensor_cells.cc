#include "table/read/tensor_cells.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "table/read/in_order.h"
#include "table/read/limits.h"

namespace accrete {

absl::StatusOr<TensorCell> CellOfShape(std::span<const size_t> shape) {
  if (shape.size() > 3) {
    return BadInput("a cell has ", shape.size(),
                    " dimensions, and the limit is 3; fold the others into the channels");
  }
  size_t size = 1;
  for (const size_t length : shape) {
    if (length > kLargestTensor || (size *= length) > kLargestTensor) {
      return BadInput("a cell of ", absl::StrJoin(shape, " x "), " values is past the limit of ",
                      kLargestTensor, "; shrink it");
    }
  }
  const auto from_last = [&](size_t place) {
    return static_cast<uint32_t>(place < shape.size() ? shape[shape.size() - 1 - place] : 1);
  };
  return TensorCell{.height = from_last(2), .width = from_last(1), .channels = from_last(0)};
}

Words WordsOf(const TensorCell& cell) {
  Words words;
  cell.AppendTo(words);
  return words;
}

Words WordsOf(TensorCell cell, std::span<const float> values) {
  cell.has_bytes = std::ranges::all_of(values, [](float value) {
    return value >= 0 && value <= UINT8_MAX && value == static_cast<float>(static_cast<int>(value));
  });
  const std::vector<uint8_t> bytes(values.begin(), cell.has_bytes ? values.end() : values.begin());
  cell.values = cell.has_bytes ? static_cast<const void*>(bytes.data()) : values.data();
  return WordsOf(cell);
}

std::span<const uint32_t> WordsAt(const TextColumn& column, size_t row) {
  // Every cell is whole words long, so each starts on a word.
  const absl::string_view cell = column[row];
  return {reinterpret_cast<const uint32_t*>(cell.data()), cell.size() / sizeof(uint32_t)};
}

absl::Status CheckColumnSize(size_t bytes) {
  if (bytes <= kLargestText) return absl::OkStatus();
  return BadInput("a column is past the limit of 4 GB; use fewer rows or smaller cells");
}

absl::Status AppendCell(absl::string_view cell, TextColumn& column) {
  RETURN_IF_ERROR(CheckColumnSize(column.bytes() + cell.size()));
  column.Append(cell);
  return absl::OkStatus();
}

absl::Status AppendWords(std::span<const uint32_t> words, TextColumn& column) {
  return AppendCell({reinterpret_cast<const char*>(words.data()), words.size_bytes()}, column);
}

absl::Status AppendTensor(const TensorCell& cell, TextColumn& column) {
  return AppendWords(WordsOf(cell), column);
}

absl::StatusOr<TextColumn> CollectTensors(
    size_t count, const std::function<absl::StatusOr<Words>(size_t)>& make) {
  TextColumn column;
  RETURN_IF_ERROR(MakeInOrder<Words>(
      count, make, [&](const Words& words) { return AppendWords(words, column); }));
  return column;
}

}  // namespace accrete
