#include "table/schema/tensor_inference.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "base/status.h"
#include "base/text.h"

namespace accrete {
namespace {

constexpr uint32_t kFewestSteps = 32;
constexpr uint32_t kLongestSide = 64;
constexpr uint32_t kMostOblong = 4;  // Anything longer is more like steps of a few channels.

// Of the cells that are no gaps.
struct Survey {
  explicit Survey(const TensorValues& values) {
    for (size_t i = 0; i < values.size(); ++i) {
      const TensorCell cell = values[i];
      if (cell.size() == 0) continue;
      ++sizes[static_cast<uint32_t>(cell.size())];
      are_flat &= IsFlat(cell);
      has_three_dimensions |= cell.height > 1;
      const auto [shorter, longer] = std::minmax(cell.width, cell.channels);
      are_like_grey_images &= shorter > kMostColourChannels && longer <= kMostOblong * shorter &&
                              (cell.has_bytes || cell.width == cell.channels);
      if (!IsFlat(cell)) ++step_sizes[static_cast<uint32_t>(cell.size() / StepsOf(cell))];
    }
  }

  uint32_t largest() const { return sizes.rbegin()->first; }

  // How many cells have each number of values in all, and in a step.
  std::map<uint32_t, size_t> sizes;
  std::map<uint32_t, size_t> step_sizes;
  bool are_flat = true;
  bool has_three_dimensions = false;
  bool are_like_grey_images = true;
};

// The middle one, if several are equally common.
template <typename Key>
Key Commonest(const std::map<Key, size_t>& counts) {
  size_t most = 0;
  for (const auto& [key, count] : counts) most = std::max(most, count);
  std::vector<Key> keys;
  for (const auto& [key, count] : counts) {
    if (count == most) keys.push_back(key);
  }
  return keys[keys.size() / 2];
}

v1::Column::Type ChooseType(const TensorValues& values, const Survey& survey,
                            const v1::ColumnSpec& given) {
  if (given.has_type()) return given.type();
  if (given.shape_size() == 1) return v1::Column::VECTOR;
  const bool differ_in_steps_alone = survey.sizes.size() > 1 && survey.step_sizes.size() == 1;
  if (given.shape_size() > 2 || values.has_images() || survey.has_three_dimensions ||
      (survey.are_like_grey_images && !differ_in_steps_alone)) {
    return v1::Column::IMAGE;
  }
  const bool are_short_and_alike =
      survey.are_flat && survey.sizes.size() == 1 && survey.largest() < kFewestSteps;
  return given.shape().empty() && are_short_and_alike ? v1::Column::VECTOR : v1::Column::SEQUENCE;
}

std::vector<size_t> SequenceShape(const Survey& survey) {
  const size_t channels = survey.are_flat ? 1 : Commonest(survey.step_sizes);
  const size_t steps = (survey.largest() + channels - 1) / channels;
  // Where one cell alone is the longest, some later one will be longer still.
  const bool is_open_ended = survey.sizes.size() > 1 && survey.sizes.rbegin()->second == 1;
  const size_t roomy = steps + steps / 4;
  return {is_open_ended && roomy * channels <= kLargestTensor ? roomy : steps, channels};
}

std::vector<size_t> ImageShape(const TensorValues& values) {
  std::map<std::pair<uint32_t, uint32_t>, size_t> sizes;
  uint32_t channels = 1;
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i].size() == 0) continue;
    const TensorValues::Image image = values.AsImage(i);
    ++sizes[{image.height, image.width}];
    channels = std::max(channels, image.channels);
  }
  const auto [height, width] = Commonest(sizes);
  const double scale = std::min(1.0, double{kLongestSide} / std::max(height, width));
  return {std::max<size_t>(1, std::lround(scale * height)),
          std::max<size_t>(1, std::lround(scale * width)), channels};
}

}  // namespace

bool AreSetsOfCodes(const TensorValues& values) {
  const Survey survey(values);
  if (!survey.are_flat || survey.sizes.empty() || survey.largest() >= kFewestSteps ||
      (survey.sizes.size() == 1 && survey.largest() > 1)) {
    return false;
  }
  constexpr size_t kCellsForARepeat = 20;
  size_t repeats = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    std::vector<float> codes(values[i].size());
    values[i].CopyTo(codes.data());
    if (std::ranges::any_of(codes, [](float code) { return code < 0 || code != std::floor(code); }))
      return false;
    // Large codes may differ by less than floats do.
    std::erase_if(codes, [](float code) { return code >= 0x1p24F; });
    if (std::set(codes.begin(), codes.end()).size() < codes.size()) ++repeats;
  }
  return repeats <= values.size() / kCellsForARepeat;
}

absl::StatusOr<v1::Column> InferTensorColumn(const TensorValues& values,
                                             const v1::ColumnSpec& given) {
  v1::Column column;
  column.set_name(values.cells().name());
  const Survey survey(values);
  if (survey.sizes.empty()) return column;
  column.set_type(ChooseType(values, survey, given));
  const bool is_image = column.type() == v1::Column::IMAGE;
  std::vector<size_t> shape = is_image ? ImageShape(values)
                              : column.type() == v1::Column::SEQUENCE
                                  ? SequenceShape(survey)
                                  : std::vector<size_t>{Commonest(survey.sizes)};
  const std::string place = "columns: " + Quote(column.name());
  // A spec may leave out the channels.
  const auto rank = static_cast<int>(shape.size());
  const bool needs_shape = is_image && survey.are_flat && !values.has_images();
  if ((needs_shape || !given.shape().empty()) &&
      (given.shape_size() > rank || given.shape_size() < rank - 1)) {
    return BadInput(place, " needs `shape: ",
                    is_image    ? "[height, width, channels]"
                    : rank == 2 ? "[most steps, channels]"
                                : "[values]",
                    "`");
  }
  std::ranges::copy(given.shape(), shape.begin());
  RETURN_IF_ERROR(At(place, CellOfShape(shape).status()));
  for (const size_t length : shape) column.add_shape(static_cast<int>(length));
  return column;
}

}  // namespace accrete
