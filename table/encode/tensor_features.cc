#include "table/encode/tensor_features.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "base/status.h"
#include "base/text.h"
#include "table/encode/processors.h"

namespace accrete {
namespace {

using v1::Processor;
using Spec = v1::ProcessorSpec;

Processor Plain(Processor::Kind kind) {
  Processor processor;
  processor.set_kind(kind);
  return processor;
}

// Follows the column's moments through the processors, so that it can standardise after any.
class Translator {
 public:
  explicit Translator(const v1::Column& column)
      : column_(column),
        means_(column.means().begin(), column.means().end()),
        deviations_(column.deviations().begin(), column.deviations().end()) {}

  // Nothing if it does not apply to the column.
  std::optional<Processor> Translate(const Spec& spec) {
    if (spec.has_cast())
      return Plain(spec.cast().to() == Spec::Cast::BYTE ? Processor::CAST_TO_BYTES
                                                        : Processor::CAST_TO_INTEGERS);
    if (spec.has_scale()) return Scale(spec.scale());
    // A vector's values are channels, each of which has only one.
    if (spec.has_standardize())
      return Standardize(spec.standardize().over() == Spec::Standardize::CELL &&
                         HasPositions(column_));
    if (!HasPositions(column_)) return std::nullopt;
    if (spec.has_resize()) return Sized(Processor::RESIZE, spec.resize());
    if (spec.has_crop()) return Sized(Processor::CROP, spec.crop());
    if (spec.has_random_crop()) return Sized(Processor::RANDOM_CROP, spec.random_crop());
    if (spec.has_random_shift()) return Sized(Processor::RANDOM_SHIFT, spec.random_shift());
    return Plain(spec.random_flip().axis() == Spec::Flip::HORIZONTAL
                     ? Processor::RANDOM_MIRROR
                     : Processor::RANDOM_UPSIDE_DOWN);
  }

 private:
  Processor Scale(const Spec::Scale& spec) {
    Processor affine;
    affine.add_factors(static_cast<float>(spec.factor()));
    affine.add_offsets(static_cast<float>(spec.offset()));
    for (double& mean : means_) mean = mean * spec.factor() + spec.offset();
    for (double& deviation : deviations_) deviation *= std::abs(spec.factor());
    return affine;
  }

  Processor Standardize(bool by_cell) {
    Processor processor = Plain(by_cell ? Processor::STANDARDIZE_CELL : Processor::AFFINE);
    for (size_t k = 0; k < means_.size() && !by_cell; ++k) {
      const double factor = deviations_[k] > 0 ? 1 / deviations_[k] : 1;
      processor.add_factors(static_cast<float>(factor));
      processor.add_offsets(static_cast<float>(-means_[k] * factor));
    }
    std::ranges::fill(means_, 0);
    std::ranges::fill(deviations_, 1);
    return processor;
  }

  Processor Sized(Processor::Kind kind, const Spec::Size& spec) const {
    Processor processor = Plain(kind);
    const int flat = kind == Processor::RANDOM_SHIFT ? 0 : 1;
    processor.set_width(spec.size());
    processor.set_height(column_.type() != v1::Column::IMAGE ? flat
                         : spec.has_height()                 ? spec.height()
                                                             : spec.size());
    return processor;
  }

  const v1::Column& column_;
  std::vector<double> means_;
  std::vector<double> deviations_;
};

}  // namespace

absl::StatusOr<v1::Feature::Tensor> MakeTensorFeature(const v1::Column& column,
                                                      const ProcessorSpecs& specs, bool raw) {
  v1::Feature::Tensor feature;
  v1::Grid grid = *feature.mutable_grid() = GridOf(column);
  Translator translator(column);
  bool is_scaled = raw || std::ranges::any_of(specs, [](const Spec& spec) {
                     return spec.has_scale() || spec.has_standardize();
                   });
  // After any casts, which are of the file's values, and before anything fills in zeros.
  const auto standardize = [&] {
    Spec usual;
    usual.mutable_standardize();
    if (!std::exchange(is_scaled, true)) *feature.add_processors() = *translator.Translate(usual);
  };
  for (int place = 0; place < specs.size(); ++place) {
    if (!specs[place].has_cast()) standardize();
    const std::optional<Processor> processor = translator.Translate(specs[place]);
    if (!processor) continue;
    ASSIGN_OR_RETURN(grid, At(absl::StrCat("processors[", place, "] on ", Quote(column.name())),
                              GridAfter(*feature.add_processors() = *processor, grid)));
  }
  standardize();
  return feature;
}

bool KeepsStepsApart(const v1::Feature::Tensor& feature) {
  return std::ranges::all_of(feature.processors(), [](const Processor& processor) {
    return processor.kind() < Processor::STANDARDIZE_CELL;
  });
}

}  // namespace accrete
