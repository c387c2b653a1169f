#ifndef ACCRETE_TABLE_SCHEMA_TENSOR_VALUES_H_
#define ACCRETE_TABLE_SCHEMA_TENSOR_VALUES_H_

#include <optional>

#include "absl/status/statusor.h"
#include "table/read/tensor_cells.h"
#include "table/read/text_table.h"

namespace accrete {

// Whether cells have words, or their first few nearly all spell tensors.
bool LookLikeTensors(const Cells& cells);

// Cells as tensors in the dimensions that their file gave them, whether as words or as text.
class TensorValues {
 public:
  // It borrows the cells' table and rows. InvalidArgument, with its place: a cell spells no tensor.
  static absl::StatusOr<TensorValues> Read(const Cells& cells);

  const Cells& cells() const { return cells_; }
  size_t size() const { return cells_.size(); }
  TensorCell operator[](size_t i) const;
  // Whether some are pictures, or have three dimensions.
  bool has_images() const { return has_images_; }

  // Cell `i` as an image. One of two dimensions is grey, and one of three has its channels first if
  // only there they are few.
  struct Image {
    uint32_t height = 0;
    uint32_t width = 0;
    uint32_t channels = 0;
    bool has_planes = false;  // Each channel is whole before the next starts.
  };
  Image AsImage(size_t i) const;

 private:
  explicit TensorValues(const Cells& cells) : cells_(cells) {}

  Cells cells_;
  std::optional<TextColumn> parsed_;
  bool has_images_ = false;
};

// More than these are hardly colours.
inline constexpr uint32_t kMostColourChannels = 4;

// Whether it is a list without inner lists.
inline bool IsFlat(const TensorCell& cell) { return cell.height == 1 && cell.width == 1; }
// Those of a cell that is a sequence: its first dimension.
inline uint32_t StepsOf(const TensorCell& cell) {
  return cell.height > 1 ? cell.height : cell.width > 1 ? cell.width : cell.channels;
}

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_TENSOR_VALUES_H_
