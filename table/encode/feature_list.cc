#include "table/encode/feature_list.h"

#include <algorithm>
#include <utility>

namespace accrete {

void FeatureList::Add(v1::Feature feature) { Add(std::move(feature), {}); }

void FeatureList::Add(v1::Feature feature, Matrix<float> values) {
  Add(std::make_shared<const Entry>(Entry{Encoder(std::move(feature)), std::move(values)}));
}

void FeatureList::Add(std::shared_ptr<const Entry> entry) {
  width_ += entry->encoder.width();
  entries_.push_back(std::move(entry));
}

void FeatureList::Append(const FeatureList& other) {
  for (const auto& entry : other.entries_) Add(entry);
}

std::vector<int> FeatureList::Fields() const {
  std::vector<int> fields;
  for (const auto& entry : entries_)
    fields.insert(fields.end(), entry->encoder.width(), entry->encoder.feature().field());
  return fields;
}

Matrix<float> FeatureList::Gather(const Table& table, Rows rows) const {
  // Columns are read and rows are written, so a block of rows at a time keeps both in cache.
  constexpr size_t kBlock = 256;
  Matrix<float> features(rows.size(), width_);
  Matrix<float> columns(width_, std::min(kBlock, rows.size()));
  for (size_t begin = 0; begin < rows.size(); begin += kBlock) {
    const Rows block = rows.subspan(begin, std::min(kBlock, rows.size() - begin));
    size_t place = 0;
    for (const auto& entry : entries_) {
      const auto& [encoder, values] = *entry;
      if (values.rows() == 0)
        encoder.Encode(table, block, columns[place].data(), columns.columns());
      for (size_t k = 0; k < values.rows(); ++k) {
        std::ranges::transform(block, columns[place + k].begin(),
                               [stored = values[k]](Row row) { return stored[row]; });
      }
      place += encoder.width();
    }
    for (size_t i = 0; i < block.size(); ++i) {
      for (size_t k = 0; k < columns.rows(); ++k) features[begin + i][k] = columns[k][i];
    }
  }
  return features;
}

std::pair<FeatureList, std::map<int, Encoder>> FeatureList::SetTensorsApart() const {
  FeatureList plain;
  std::map<int, Encoder> tensors;
  for (int place = 0; const auto& entry : entries_) {
    if (entry->encoder.feature().has_tensor()) {
      tensors.emplace(place, entry->encoder);
    } else {
      plain.Add(entry);
    }
    place += entry->encoder.width();
  }
  return {std::move(plain), std::move(tensors)};
}

FeatureList FeatureList::Select(std::span<int> places) const {
  std::vector<bool> wanted(width_);
  for (const int place : places) wanted[place] = true;
  FeatureList selected;
  std::vector<int> moved;
  for (const auto& entry : entries_) {
    const auto first = wanted.begin() + std::ssize(moved);
    const int width = entry->encoder.width();
    for (int k = 0; k < width; ++k) moved.push_back(selected.width_ + k);
    if (std::count(first, first + width, true) > 0) selected.Add(entry);
  }
  for (int& place : places) place = moved[place];
  return selected;
}

std::vector<Blob> FeatureList::Serialize() const {
  std::vector<Blob> features;
  features.reserve(entries_.size());
  for (const auto& entry : entries_)
    features.push_back(Blob::Own(entry->encoder.feature().SerializeAsString()));
  return features;
}

Matrix<float> EncodeAll(const v1::Feature& feature, const Table& table) {
  const Encoder encoder(feature);
  Matrix<float> values(encoder.width(), table.rows);
  encoder.Encode(table, RowRange(0, table.rows), values.values().data(), table.rows);
  return values;
}

}  // namespace accrete
