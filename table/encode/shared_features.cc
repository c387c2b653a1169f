#include "table/encode/shared_features.h"

#include <utility>

#include "base/status.h"

namespace accrete {

absl::StatusOr<std::vector<int>> SharedFeatures::Add(std::span<const Blob> features) {
  std::vector<int> places;
  for (const Blob& blob : features) {
    auto found = known_.find(blob.bytes());
    if (found == known_.end()) {
      v1::Feature feature;
      if (!feature.ParseFromArray(blob.bytes().data(), static_cast<int>(blob.size())) ||
          !Fits(feature, fields_)) {
        return BadInput("a feature does not fit its column");
      }
      found = known_.emplace(blob.bytes(), entries_.size()).first;
      entries_.push_back({blob, Encoder(std::move(feature)), width_});
      width_ += entries_.back().encoder.width();
    }
    const Entry& entry = entries_[found->second];
    for (int k = 0; k < entry.encoder.width(); ++k) places.push_back(entry.first_place + k);
  }
  return places;
}

Matrix<float> SharedFeatures::Encode(const Table& table, Rows rows, size_t stride) const {
  Matrix<float> values(width_, stride);
  for (const Entry& entry : entries_)
    entry.encoder.Encode(table, rows, values[entry.first_place].data(), stride);
  return values;
}

}  // namespace accrete
