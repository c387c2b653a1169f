#include "table/schema/tensor_field.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "table/encode/resample.h"
#include "table/read/in_order.h"

namespace accrete {
namespace {

using Image = TensorValues::Image;

Words Reshape(TensorCell cell, size_t height, size_t width, size_t channels) {
  cell.height = static_cast<uint32_t>(height);
  cell.width = static_cast<uint32_t>(width);
  cell.channels = static_cast<uint32_t>(channels);
  return WordsOf(cell);
}

absl::StatusOr<Words> Fold(const TensorCell& cell, const v1::Grid& grid) {
  if (std::cmp_equal(cell.size(), SizeOf(grid)))
    return Reshape(cell, grid.height(), grid.width(), grid.channels());
  return BadInput("it has ", Count(cell.size(), "value"), ", but the column has ", SizeOf(grid),
                  "; correct the cell");
}

absl::StatusOr<Words> FitSequence(const TensorCell& cell, const v1::Grid& grid) {
  const size_t channels = grid.channels();
  if (IsFlat(cell) ? cell.size() % channels != 0 : cell.size() / StepsOf(cell) != channels) {
    return BadInput("its ", Count(cell.size(), "value"), " are not in steps of ", channels,
                    " like the column's; correct the cell");
  }
  size_t size = cell.size();
  while (!cell.has_bytes && size > 0 &&
         std::isnan(static_cast<const float*>(cell.values)[size - 1]))
    --size;
  const size_t steps = (size + channels - 1) / channels;
  if (std::cmp_less_equal(steps, grid.width())) return Reshape(cell, 1, steps, channels);
  return BadInput("it has ", steps, " steps, but the column has at most ", grid.width(),
                  "; shorten it, or fit with `shape: [", steps, ", ", channels,
                  "]` for the column in a spec, or with more steps if other rows are longer still");
}

// The image's values position by position, in so many channels: its own, or 1 for 3 or 3 for 1.
std::vector<float> PixelsOf(const TensorCell& cell, const Image& image, size_t channels) {
  std::vector<float> stored(cell.size());
  cell.CopyTo(stored.data());
  if (!image.has_planes && image.channels == channels) return stored;
  const size_t positions = size_t{image.height} * image.width;
  const auto at = [&](size_t position, size_t channel) {
    return stored[image.has_planes ? channel * positions + position
                                   : position * image.channels + channel];
  };
  std::vector<float> pixels(positions * channels);
  for (size_t i = 0; i < pixels.size(); ++i) {
    // Brightness as ITU-R BT.601 has it.
    pixels[i] = channels < image.channels
                    ? 0.299F * at(i, 0) + 0.587F * at(i, 1) + 0.114F * at(i, 2)
                    : at(i / channels, i % channels % image.channels);
  }
  return pixels;
}

// Whether the values already lie as the column has them, or have no dimensions to say otherwise.
bool NeedsOnlyFolding(const TensorValues& values, size_t i, const v1::Grid& grid) {
  const TensorCell cell = values[i];
  const Image image = values.AsImage(i);
  const bool is_one_pixel = values.has_images() && image.height == 1 && image.width == 1;
  return Suits(cell, grid) || (IsFlat(cell) && !is_one_pixel) ||
         (!image.has_planes && Suits({false, image.height, image.width, image.channels}, grid));
}

absl::StatusOr<Words> FitImage(const TensorValues& values, size_t i, const v1::Grid& grid) {
  const TensorCell cell = values[i];
  if (NeedsOnlyFolding(values, i, grid)) return Fold(cell, grid);
  const Image image = values.AsImage(i);
  const auto channels = static_cast<uint32_t>(grid.channels());
  if (image.channels != channels && image.channels * channels != 3) {
    return BadInput("it has ", Count(image.channels, "channel"), ", but the column has ", channels,
                    "; only grey and colour are converted, so give it as many");
  }
  std::vector<float> pixels = PixelsOf(cell, image, channels);
  v1::Grid from = grid;
  from.set_height(static_cast<int>(image.height));
  from.set_width(static_cast<int>(image.width));
  if (from.height() != grid.height() || from.width() != grid.width()) {
    std::vector<float> resized(SizeOf(grid));
    Resample(pixels.data(), from, resized.data(), grid);
    pixels = std::move(resized);
  }
  if (cell.has_bytes) {
    for (float& pixel : pixels) pixel = std::clamp<float>(std::rint(pixel), 0, UINT8_MAX);
  }
  return WordsOf({.height = static_cast<uint32_t>(grid.height()),
                  .width = static_cast<uint32_t>(grid.width()),
                  .channels = channels},
                 pixels);
}

absl::StatusOr<Words> Fit(const TensorValues& values, size_t i, const v1::Column& column,
                          const v1::Grid& grid) {
  if (values[i].size() == 0) return Words();
  if (column.type() == v1::Column::IMAGE) return FitImage(values, i, grid);
  return grid.is_sequence() ? FitSequence(values[i], grid) : Fold(values[i], grid);
}

// No fewer than the field will have.
size_t EstimateWords(const TensorValues& values, const v1::Grid& grid) {
  size_t words = values.size() + 1;
  for (size_t i = 0; i < values.size(); ++i) {
    const TensorCell cell = values[i];
    if (cell.size() == 0) continue;
    const size_t size = grid.is_sequence() ? cell.size() : SizeOf(grid);
    words += TensorCell::kHeaderWords + (cell.has_bytes ? size / sizeof(uint32_t) + 1 : size);
  }
  return words;
}

// Sums are taken around the first value, so that a large mean does not drown the deviation.
struct Moments {
  void Add(double value) {
    if (!std::isfinite(value)) return;
    if (count++ == 0) origin = value;
    sum += value - origin;
    squares += (value - origin) * (value - origin);
  }
  double Mean() const { return origin + sum / std::max(count, 1.0); }
  double Deviation() const {
    const double variance = (squares - sum * (Mean() - origin)) / std::max(count, 1.0);
    // The inverse must be a float.
    constexpr double kLeastVariance = 1e-70;
    return variance > kLeastVariance ? std::sqrt(variance) : 1;
  }

  double count = 0;
  double origin = 0;
  double sum = 0;
  double squares = 0;
};

}  // namespace

absl::StatusOr<Blob> MakeTensorField(const v1::Column& column, const TensorValues& values) {
  const v1::Grid grid = GridOf(column);
  const size_t most_words = EstimateWords(values, grid);
  RETURN_IF_ERROR(At(Quote(column.name()), CheckColumnSize(most_words * sizeof(uint32_t))));
  Words field;
  field.reserve(most_words);
  field.resize(values.size() + 1);
  field[0] = field.size();
  size_t rows = 0;
  RETURN_IF_ERROR(MakeInOrder<Words>(
      values.size(),
      [&](size_t i) {
        absl::StatusOr<Words> words = Fit(values, i, column, grid);
        if (!words.ok()) words = At(values.cells().Place(i), words.status());
        return words;
      },
      [&](const Words& words) {
        field.insert(field.end(), words.begin(), words.end());
        field[++rows] = field.size();
        return absl::OkStatus();
      }));
  return Blob::Own(std::move(field));
}

std::string DescribeResizing(const v1::Column& column, const TensorValues& values) {
  if (column.type() != v1::Column::IMAGE) return "";
  const v1::Grid grid = GridOf(column);
  size_t resized = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i].size() == 0 || NeedsOnlyFolding(values, i, grid)) continue;
    const Image image = values.AsImage(i);
    if (!Suits({false, image.height, image.width, static_cast<uint32_t>(grid.channels())}, grid))
      ++resized;
  }
  if (resized == 0) return "";
  return absl::StrCat("Resized ", Count(resized, "cell"), " of ", Quote(column.name()),
                      " to the column's `shape` of [", absl::StrJoin(column.shape(), ", "), "].");
}

void MeasureMoments(const Blob& field, Rows rows, v1::Column& column) {
  const Table table{.fields = {field}};
  std::vector<Moments> channels(GridOf(column).channels());
  std::vector<float> values;
  for (const Row row : rows) {
    const TensorCell cell = TensorCell::Of(table.Tokens(0, row));
    values.resize(cell.size());
    cell.CopyTo(values.data());
    for (auto value = values.begin(); value != values.end();) {
      for (Moments& channel : channels) channel.Add(*value++);
    }
  }
  column.clear_means();
  column.clear_deviations();
  for (const Moments& channel : channels) {
    column.add_means(channel.Mean());
    column.add_deviations(channel.Deviation());
  }
}

}  // namespace accrete
