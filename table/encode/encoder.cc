#include "table/encode/encoder.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "base/status.h"
#include "table/fields.h"
#include "table/schema/tokens.h"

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
    default:
      return kGap;
  }
}

bool ReadsTokens(const v1::Feature& feature) {
  return feature.has_keyword() || feature.has_text_scores();
}

int Width(const v1::Feature& feature) {
  return feature.has_text_scores() ? feature.text_scores().width() : 1;
}

void EncodeTokens(const v1::Feature& feature, const Table& table, Rows rows, int place,
                  Matrix<float>& features) {
  const v1::Feature::TextScores& scores = feature.text_scores();
  const Vocabulary vocabulary({scores.tokens().data(), static_cast<size_t>(scores.tokens_size())});
  const std::span<const float> weights(scores.weights().data(), scores.weights_size());
  std::vector<Vocabulary::Entry> entries;
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::span<const uint32_t> tokens = table.Tokens(feature.field(), rows[i]);
    if (feature.has_keyword()) {
      features[i][place] = std::ranges::binary_search(tokens, feature.keyword().token()) ? 1 : 0;
      continue;
    }
    entries.clear();
    vocabulary.Append(tokens, entries);
    AddScores(entries, weights, features[i].subspan(place, scores.width()));
  }
}

bool Fits(const v1::Feature& feature, const Field& field) {
  constexpr int kWidestFeature = 1000;
  if (feature.kind_case() == v1::Feature::KIND_NOT_SET ||
      ReadsTokens(feature) != (field.kind == Field::kTokens))
    return false;
  if (feature.has_lookup())
    return field.kind == Field::kCategory && feature.lookup().values_size() == field.categories;
  const v1::Feature::TextScores& scores = feature.text_scores();
  return Width(feature) > 0 && Width(feature) <= kWidestFeature &&
         scores.weights_size() == int64_t{scores.tokens_size()} * scores.width();
}

}  // namespace

int EncodedWidth(const v1::Encoder& encoder) {
  int width = 0;
  for (const v1::Feature& feature : encoder.features()) width += Width(feature);
  return width;
}

Matrix<float> Encode(const v1::Encoder& encoder, const Table& table, Rows rows) {
  // Fields are read and rows are written, so a block of rows at a time keeps both in cache.
  constexpr size_t kBlock = 128;
  Matrix<float> features(rows.size(), EncodedWidth(encoder));
  for (size_t begin = 0; begin < rows.size(); begin += kBlock) {
    const size_t end = std::min(rows.size(), begin + kBlock);
    int place = 0;
    for (const v1::Feature& feature : encoder.features()) {
      if (!ReadsTokens(feature)) {
        const std::span<const double> cells = table[feature.field()];
        for (size_t i = begin; i < end; ++i)
          features[i][place] = static_cast<float>(Compute(feature, cells[rows[i]]));
      } else if (begin == 0) {
        EncodeTokens(feature, table, rows, place, features);
      }
      place += Width(feature);
    }
  }
  return features;
}

float LookUp(const v1::Feature::Lookup& lookup, double cell) {
  return std::isnan(cell) ? lookup.unseen() : lookup.values(static_cast<int>(cell));
}

absl::Status CheckEncoder(const v1::Encoder& encoder, const v1::Schema& schema) {
  const std::vector<Field> fields = FieldsOf(schema);
  for (const v1::Feature& feature : encoder.features()) {
    if (feature.field() < 0 || feature.field() >= std::ssize(fields) ||
        !Fits(feature, fields[feature.field()])) {
      return BadInput("a feature does not fit its column");
    }
  }
  return absl::OkStatus();
}

v1::Feature& AddFeature(v1::Encoder& encoder, size_t field) {
  v1::Feature& feature = *encoder.add_features();
  feature.set_field(static_cast<int>(field));
  return feature;
}

std::vector<double> SortedNumbers(std::span<const double> cells, Rows rows) {
  constexpr size_t kSample = 100'000;
  std::vector<double> numbers;
  numbers.reserve(rows.size());
  for (const Row row : rows) {
    if (!std::isnan(cells[row])) numbers.push_back(cells[row]);
  }
  if (numbers.size() > kSample) {
    Random random(0);
    for (size_t i = 0; i < kSample; ++i)
      std::swap(numbers[i], numbers[i + random.Below(numbers.size() - i)]);
    numbers.resize(kSample);
  }
  std::ranges::sort(numbers);
  return numbers;
}

Vocabulary::Vocabulary(std::span<const uint32_t> tokens) : slots_(tokens.size()) {
  for (uint32_t slot = 0; slot < tokens.size(); ++slot) slots_[tokens[slot]] = slot;
}

void Vocabulary::Append(std::span<const uint32_t> tokens, std::vector<Entry>& entries) const {
  for (const bool words : {true, false}) {
    const size_t first = entries.size();
    for (const uint32_t token : tokens) {
      if (IsWordToken(token) != words) continue;
      if (const auto found = slots_.find(token); found != slots_.end())
        entries.push_back({found->second});
    }
    const std::span<Entry> added = std::span(entries).subspan(first);
    for (Entry& entry : added) entry.value = 1 / std::sqrt(2 * static_cast<float>(added.size()));
  }
}

void AddScores(std::span<const Vocabulary::Entry> entries, std::span<const float> weights,
               std::span<float> scores) {
  for (const auto [slot, value] : entries) {
    for (size_t k = 0; k < scores.size(); ++k)
      scores[k] += value * weights[slot * scores.size() + k];
  }
}

}  // namespace accrete
