#include "table/encode/encoder.h"

#include <algorithm>
#include <cmath>

#include "base/status.h"

namespace accrete {
namespace {

double Scale(const v1::Feature::Scaled& scaled, double cell) {
  if (std::isnan(cell)) return 0;
  constexpr double kLimit = 3;
  const double z = std::clamp((cell - scaled.center()) / scaled.spread(), -1e9, 1e9);
  return z / std::sqrt(1 + z * z / (kLimit * kLimit));
}

double Bin(const v1::Feature::Binned& binned, double cell) {
  if (std::isnan(cell)) return kGap;
  return static_cast<double>(std::ranges::lower_bound(binned.cuts(), cell) - binned.cuts().begin());
}

double Compute(const v1::Feature& feature, double cell) {
  switch (feature.kind_case()) {
    case v1::Feature::kScaled:
      return Scale(feature.scaled(), cell);
    case v1::Feature::kBinned:
      return Bin(feature.binned(), cell);
    case v1::Feature::kGapFlag:
      return std::isnan(cell) ? 1 : 0;
    case v1::Feature::kIndicator:
      return cell == feature.indicator().category() ? 1 : 0;
    case v1::Feature::kLookup:
      return LookUp(feature.lookup(), cell);
    case v1::Feature::KIND_NOT_SET:
      break;
  }
  return kGap;
}

}  // namespace

Matrix<float> Encode(const v1::Encoder& encoder, const Table& table, Rows rows) {
  // Columns are read and rows are written, so a block of rows at a time keeps both in cache.
  constexpr size_t kBlock = 128;
  Matrix<float> features(rows.size(), encoder.features_size());
  for (size_t begin = 0; begin < rows.size(); begin += kBlock) {
    const size_t end = std::min(rows.size(), begin + kBlock);
    for (int place = 0; place < encoder.features_size(); ++place) {
      const v1::Feature& feature = encoder.features(place);
      const std::span<const double> cells = table[feature.column()];
      for (size_t i = begin; i < end; ++i) {
        features[i][place] = static_cast<float>(Compute(feature, cells[rows[i]]));
      }
    }
  }
  return features;
}

float LookUp(const v1::Feature::Lookup& lookup, double cell) {
  return std::isnan(cell) ? lookup.unseen() : lookup.values(static_cast<int>(cell));
}

absl::Status CheckEncoder(const v1::Encoder& encoder, const v1::Schema& schema) {
  for (const v1::Feature& feature : encoder.features()) {
    if (feature.column() < 0 || feature.column() >= schema.columns_size() ||
        feature.kind_case() == v1::Feature::KIND_NOT_SET) {
      return BadInput("a feature has no column or no kind");
    }
    const v1::Column& column = schema.columns(feature.column());
    if (feature.has_lookup() && (column.type() != v1::Column::CATEGORY ||
                                 feature.lookup().values_size() != column.categories_size())) {
      return BadInput("a lookup does not cover its column's categories");
    }
  }
  return absl::OkStatus();
}

v1::Feature& AddFeature(v1::Encoder& encoder, int column) {
  v1::Feature& feature = *encoder.add_features();
  feature.set_column(column);
  return feature;
}

std::vector<double> SortedNumbers(std::span<const double> cells, Rows rows) {
  std::vector<double> numbers;
  numbers.reserve(rows.size());
  for (const Row row : rows) {
    if (!std::isnan(cells[row])) numbers.push_back(cells[row]);
  }
  std::ranges::sort(numbers);
  return numbers;
}

}  // namespace accrete
