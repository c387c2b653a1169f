#include "table/schema/tensor_values.h"

#include "base/status.h"
#include "table/read/tensor_text.h"
#include "table/schema/numbers.h"

namespace accrete {

bool LookLikeTensors(const Cells& cells) {
  constexpr size_t kSample = 100;
  if (cells.table.TypeOf(cells.column) != TextTable::Type::kUnknown)
    return cells.table.HasWords(cells.column);
  size_t tensors = 0;
  size_t others = 0;
  for (size_t i = 0; i < cells.size() && tensors < kSample && 9 * others <= kSample; ++i) {
    if (cells[i] != "[]" && !IsGapMarker(cells[i])) ++(SpellsTensor(cells[i]) ? tensors : others);
  }
  return tensors > 0 && 9 * others <= tensors;
}

absl::StatusOr<TensorValues> TensorValues::Read(const Cells& cells) {
  TensorValues values(cells);
  values.has_images_ = cells.table.TypeOf(cells.column) == TextTable::Type::kImage;
  if (cells.table.HasWords(cells.column)) return values;
  ASSIGN_OR_RETURN(values.parsed_, CollectTensors(cells.size(), [&](size_t i) {
                     absl::StatusOr<Words> words =
                         ParseTensor(IsGapMarker(cells[i]) ? "" : cells[i]);
                     if (!words.ok()) words = At(cells.Place(i), words.status());
                     return words;
                   }));
  for (size_t i = 0; i < cells.size(); ++i) values.has_images_ |= SpellsImage(cells[i]);
  return values;
}

TensorCell TensorValues::operator[](size_t i) const {
  return TensorCell::Of(parsed_ ? WordsAt(*parsed_, i)
                                : WordsAt(cells_.table.columns[cells_.column], cells_.rows[i]));
}

TensorValues::Image TensorValues::AsImage(size_t i) const {
  const TensorCell cell = (*this)[i];
  const bool is_image = parsed_ ? SpellsImage(cells_[i]) : has_images_;
  if (cell.channels > kMostColourChannels ? cell.height <= kMostColourChannels
                                          : cell.height == 1 && !is_image) {
    return {cell.width, cell.channels, cell.height, /*has_planes=*/cell.height > 1};
  }
  return {cell.height, cell.width, cell.channels};
}

}  // namespace accrete
