#include "table/encode/processors.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "base/random.h"
#include "base/status.h"
#include "table/encode/encoder.h"
#include "table/encode/resample.h"

namespace accrete {
namespace {

using v1::Processor;

constexpr int kStepsForAShift = 10;

// One cell on its way through the processors. A sequence is as wide as it is long.
class Workpiece {
 public:
  void Load(const TensorCell& cell, bool is_sequence) {
    grid_.set_is_sequence(is_sequence);
    Reshape(static_cast<int>(cell.height), static_cast<int>(cell.width));
    grid_.set_channels(static_cast<int>(cell.channels));
    values_.resize(cell.size());
    cell.CopyTo(values_.data());
  }

  // Without `random` it is not in training.
  void Apply(const Processor& step, Random* random) {
    const auto draw = [&](int least, int most) {
      return random == nullptr ? (least + most) / 2
                               : least + static_cast<int>(random->Below(most - least + 1));
    };
    const int width = std::min(step.width(), grid_.width());
    switch (step.kind()) {
      case Processor::AFFINE:
        return Scale(step);
      case Processor::CAST_TO_BYTES:
        return Change([](float value) { return std::round(std::clamp(value, 0.0F, 255.0F)); });
      case Processor::CAST_TO_INTEGERS:
        return Change([](float value) { return std::round(value); });
      case Processor::STANDARDIZE_CELL:
        return Standardize();
      case Processor::RESIZE:
        return Resize(step.height(), step.width());
      case Processor::CROP:
        return Cut((grid_.height() - step.height()) / 2, (grid_.width() - width) / 2, step.height(),
                   width);
      case Processor::RANDOM_CROP: {
        const int top = draw(0, grid_.height() - step.height());
        return Cut(top, draw(0, grid_.width() - width), step.height(), width);
      }
      case Processor::RANDOM_SHIFT: {
        const int top = draw(-step.height(), step.height());
        // A short sequence must not be shifted out of itself.
        const int reach = grid_.is_sequence()
                              ? std::min(step.width(), grid_.width() / kStepsForAShift)
                              : step.width();
        return Cut(top, draw(-reach, reach), grid_.height(), grid_.width());
      }
      default:
        if (draw(0, 1) == 1) Flip(step.kind() == Processor::RANDOM_MIRROR);
    }
  }

  int width() const { return grid_.width(); }
  std::span<const float> Finish() {
    Change(Tame);
    return values_;
  }

 private:
  static float Tame(float value) {
    constexpr auto kLargest = static_cast<float>(kLargestDirect);
    return std::isfinite(value) ? std::clamp(value, -kLargest, kLargest) : 0;
  }

  size_t channels() const { return grid_.channels(); }
  void Reshape(int height, int width) {
    grid_.set_height(height);
    grid_.set_width(width);
  }
  template <typename Function>
  void Change(Function function) {
    std::ranges::transform(values_, values_.begin(), function);
  }

  void Scale(const Processor& step) {
    const size_t period = step.factors_size();
    for (size_t k = 0; k < period; ++k) {
      const float factor = step.factors(static_cast<int>(k));
      const float offset = step.offsets(static_cast<int>(k));
      for (size_t i = k; i < values_.size(); i += period) values_[i] = values_[i] * factor + offset;
    }
  }

  // Of a term of a channel's finite values. NaN if it has none.
  template <typename Term>
  double MeanOf(size_t channel, Term term) const {
    double sum = 0;
    double count = 0;
    for (size_t i = channel; i < values_.size(); i += channels()) {
      if (!std::isfinite(values_[i])) continue;
      sum += term(values_[i]);
      ++count;
    }
    return sum / count;
  }

  void Standardize() {
    for (size_t k = 0; k < channels(); ++k) {
      const double mean = MeanOf(k, std::identity());
      const double variance =
          MeanOf(k, [&](double value) { return (value - mean) * (value - mean); });
      const double factor = variance > 0 ? 1 / std::sqrt(variance) : 0;
      for (size_t i = k; i < values_.size(); i += channels())
        values_[i] = static_cast<float>((values_[i] - mean) * factor);
    }
  }

  // With their channel's mean, as a 0 could be far from values that are not centred yet.
  void FillGaps() {
    for (size_t k = 0; k < channels(); ++k) {
      const auto mean = static_cast<float>(MeanOf(k, std::identity()));
      for (size_t i = k; i < values_.size(); i += channels()) {
        if (!std::isfinite(values_[i])) values_[i] = mean;
      }
    }
  }

  void Resize(int height, int width) {
    FillGaps();
    const v1::Grid before = grid_;
    Reshape(height, width);
    spare_.resize(SizeOf(grid_));
    Resample(values_.data(), before, spare_.data(), grid_);
    values_.swap(spare_);
  }

  // Keeps a window, which has zeros where it lies outside.
  void Cut(int top, int left, int height, int width) {
    spare_.assign(static_cast<size_t>(height) * width * channels(), 0);
    const int first = std::max(-left, 0);
    const int count = std::min(width, grid_.width() - left) - first;
    for (int line = std::max(-top, 0); count > 0 && line < std::min(height, grid_.height() - top);
         ++line) {
      std::copy_n(&values_[((line + top) * grid_.width() + left + first) * channels()],
                  count * channels(), &spare_[(line * width + first) * channels()]);
    }
    values_.swap(spare_);
    Reshape(height, width);
  }

  void Flip(bool is_mirror) {
    const size_t line = grid_.width() * channels();
    const size_t run = is_mirror ? channels() : line;
    const size_t whole = is_mirror ? line : values_.size();
    for (float* first = values_.data(); first < values_.data() + values_.size(); first += whole) {
      for (size_t low = 0, high = whole - run; low < high; low += run, high -= run)
        std::swap_ranges(first + low, first + low + run, first + high);
    }
  }

  v1::Grid grid_;
  std::vector<float> values_;
  std::vector<float> spare_;
};

absl::Status CheckSize(const Processor& step, const v1::Grid& grid) {
  const int least = step.kind() == Processor::RANDOM_SHIFT ? 0 : 1;
  constexpr auto kMost = static_cast<int>(kLargestTensor);
  if (std::min(step.height(), step.width()) < least ||
      std::max(step.height(), step.width()) > kMost ||
      (grid.is_sequence() && step.height() != least)) {
    return BadInput("its size does not suit the column; a sequence has no `height`");
  }
  if (step.kind() == Processor::RESIZE ||
      (step.height() <= grid.height() && step.width() <= grid.width()))
    return absl::OkStatus();
  return BadInput("it reaches past cells of ", grid.height(), " x ", grid.width(),
                  "; make it smaller");
}

}  // namespace

absl::StatusOr<v1::Grid> GridAfter(const Processor& processor, v1::Grid grid) {
  const Processor::Kind kind = processor.kind();
  const int factors = processor.factors_size();
  if (!Processor::Kind_IsValid(kind) ||
      (kind == Processor::AFFINE &&
       (factors != processor.offsets_size() || (factors != 1 && factors != grid.channels())))) {
    return BadInput("it is damaged");
  }
  if (kind < Processor::RESIZE || kind > Processor::RANDOM_SHIFT) return grid;
  RETURN_IF_ERROR(CheckSize(processor, grid));
  if (kind == Processor::RANDOM_SHIFT) return grid;
  // Resampling passes through the new height at the old width.
  const int64_t widest = std::max(grid.width(), processor.width());
  if (widest * processor.height() * grid.channels() > static_cast<int64_t>(kLargestTensor))
    return BadInput("a cell would have over ", kLargestTensor, " values; make it smaller");
  grid.set_height(processor.height());
  grid.set_width(processor.width());
  return grid;
}

absl::StatusOr<v1::Grid> OutputGrid(const v1::Feature::Tensor& feature) {
  v1::Grid grid = feature.grid();
  for (const Processor& processor : feature.processors()) {
    ASSIGN_OR_RETURN(grid, GridAfter(processor, grid));
  }
  return grid;
}

int CountValues(const v1::Grid& output) {
  return static_cast<int>(SizeOf(output)) + (output.is_sequence() ? 1 : 0);
}

void Process(const v1::Feature::Tensor& feature, const TensorCell& cell,
             std::optional<uint64_t> noise, std::span<float> out) {
  if (cell.size() == 0) return std::fill(out.begin(), out.end(), 0.0F);
  thread_local Workpiece piece;
  piece.Load(cell, feature.grid().is_sequence());
  Random random(noise.value_or(0));
  for (const Processor& step : feature.processors()) piece.Apply(step, noise ? &random : nullptr);
  std::fill(std::ranges::copy(piece.Finish(), out.begin()).out, out.end(), 0.0F);
  if (feature.grid().is_sequence()) out.back() = static_cast<float>(piece.width());
}

}  // namespace accrete
