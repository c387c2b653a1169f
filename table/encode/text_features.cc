#include "table/encode/text_features.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "base/random.h"
#include "table/encode/encoder.h"
#include "table/schema/tokens.h"

namespace accrete {
namespace {

constexpr int kMostScores = 32;
constexpr size_t kKeywords = 24;
// Tokens times scores, which bounds what a text column adds to each fold of each member.
constexpr size_t kMostWeights = size_t{1} << 16;
constexpr size_t kMostTokens = size_t{1} << 14;

template <typename Score>
std::vector<uint32_t> Highest(std::vector<std::pair<Score, uint32_t>> ranked, size_t count) {
  std::ranges::sort(ranked, std::greater());
  std::vector<uint32_t> tokens(std::min(ranked.size(), count));
  for (size_t i = 0; i < tokens.size(); ++i) tokens[i] = ranked[i].second;
  return tokens;
}

// Chosen without labels, so the cross-fitted scores owe nothing to their own rows.
std::vector<uint32_t> CommonestTokens(const CrossFitting& fitting, size_t field, size_t count) {
  absl::flat_hash_map<uint32_t, size_t> rows_with;
  for (const Row row : fitting.rows) {
    for (const uint32_t token : fitting.dataset.table.Tokens(field, row)) ++rows_with[token];
  }
  // Runs of characters are shared by many words, and would crowd the words out.
  constexpr size_t kWordBonus = 8;
  std::vector<std::pair<size_t, uint32_t>> ranked;
  for (const auto& [token, rows] : rows_with) {
    if (rows > 1) ranked.emplace_back(rows * (IsWordToken(token) ? kWordBonus : 1), token);
  }
  return Highest(std::move(ranked), count);
}

// The training rows as sparse vectors, with what each should predict.
class Corpus {
 public:
  Corpus(const CrossFitting& fitting, size_t field, std::span<const uint32_t> tokens)
      : fitting_(fitting), slots_(tokens.size()), quantities_(fitting.Quantities(kMostScores)) {
    const Vocabulary vocabulary(tokens);
    for (const Row row : fitting.rows) {
      vocabulary.Append(fitting.dataset.table.Tokens(field, row), entries_);
      starts_.push_back(entries_.size());
    }
  }

  std::span<const Vocabulary::Entry> operator[](size_t i) const {
    return std::span(entries_).subspan(starts_[i], starts_[i + 1] - starts_[i]);
  }

  // Least squares by AdaGrad on the rows outside `part`. Few passes keep rare tokens' weights
  // small.
  Matrix<float> FitWithout(int part) const {
    constexpr float kRate = 0.25;
    const size_t epochs = std::clamp<size_t>(60'000 / quantities_.rows(), 1, 3);
    Matrix<float> weights(slots_, quantities_.columns());
    std::vector<float> exposure(slots_, 0.2F);
    std::vector<float> errors(quantities_.columns());
    std::vector<Row> order = RowRange(0, quantities_.rows());
    std::erase_if(order, [&](Row i) { return fitting_.parts[i] == part; });
    Random random(part);
    for (size_t epoch = 0; epoch < epochs; ++epoch) {
      random.Shuffle(order);
      for (const Row i : order) {
        std::ranges::transform(quantities_[i], errors.begin(), std::negate());
        AddScores((*this)[i], weights.values(), errors);
        // A heavy row must not overshoot its own label.
        const auto weight = static_cast<float>(std::min(fitting_.targets.weights[i], 2.0));
        for (const auto [slot, value] : (*this)[i]) {
          exposure[slot] += weight * value * value;
          const float step = kRate * weight * value / std::sqrt(exposure[slot]);
          for (size_t k = 0; k < errors.size(); ++k) weights[slot][k] -= step * errors[k];
        }
      }
    }
    return weights;
  }

  // The words whose rows differ most from the rest, given how many they are.
  std::vector<uint32_t> Keywords(std::span<const uint32_t> tokens) const {
    Matrix<float> sums(slots_, quantities_.columns());
    std::vector<float> rows_with(slots_);
    for (size_t i = 0; i < quantities_.rows(); ++i) {
      for (const Vocabulary::Entry& entry : (*this)[i]) {
        ++rows_with[entry.slot];
        for (size_t k = 0; k < sums.columns(); ++k) sums[entry.slot][k] += quantities_[i][k];
      }
    }
    std::vector<std::pair<float, uint32_t>> ranked;
    for (size_t slot = 0; slot < slots_; ++slot) {
      const float squares =
          std::inner_product(sums[slot].begin(), sums[slot].end(), sums[slot].begin(), 0.0F);
      if (IsWordToken(tokens[slot]))
        ranked.emplace_back(squares / (rows_with[slot] + 10), tokens[slot]);
    }
    return Highest(std::move(ranked), kKeywords);
  }

 private:
  const CrossFitting& fitting_;
  size_t slots_;
  Matrix<float> quantities_;
  std::vector<Vocabulary::Entry> entries_;
  std::vector<size_t> starts_ = {0};
};

}  // namespace

FeatureList FitTextFeatures(const CrossFitting& fitting, size_t field) {
  const int width = QuantityCount(fitting.dataset.head, kMostScores);
  const std::vector<uint32_t> tokens =
      CommonestTokens(fitting, field, std::min(kMostTokens, kMostWeights / width));
  const Corpus corpus(fitting, field, tokens);
  Matrix<float> cross_fitted(fitting.rows.size(), width);

  // New rows get the mean of the models that scored the training rows.
  v1::Feature feature = FeatureOf(field);
  v1::Feature::TextScores& scores = *feature.mutable_text_scores();
  scores.set_width(width);
  scores.mutable_tokens()->Assign(tokens.begin(), tokens.end());
  scores.mutable_weights()->Resize(static_cast<int>(tokens.size()) * width, 0);
  for (int part = 0; part < kInnerParts; ++part) {
    const Matrix<float> weights = corpus.FitWithout(part);
    for (size_t i = 0; i < fitting.rows.size(); ++i) {
      if (fitting.parts[i] == part) AddScores(corpus[i], weights.values(), cross_fitted[i]);
    }
    for (int i = 0; i < scores.weights_size(); ++i)
      (*scores.mutable_weights())[i] += weights.values()[i] / kInnerParts;
  }
  Matrix<float> values = EncodeAll(feature, fitting.dataset.table);
  for (size_t i = 0; i < fitting.rows.size(); ++i) {
    for (int k = 0; k < width; ++k) values[k][fitting.rows[i]] = cross_fitted[i][k];
  }
  FeatureList features;
  features.Add(std::move(feature), std::move(values));
  for (const uint32_t token : corpus.Keywords(tokens)) {
    v1::Feature keyword = FeatureOf(field);
    keyword.mutable_keyword()->set_token(token);
    features.Add(std::move(keyword));
  }
  return features;
}

double TextFeatureBytes(const v1::Head& head) {
  const size_t width = QuantityCount(head, kMostScores);
  return static_cast<double>(std::min(kMostTokens, kMostWeights / width) * (1 + width) *
                             sizeof(float));
}

int TextFeatureCount(const v1::Head& head) {
  return QuantityCount(head, kMostScores) + static_cast<int>(kKeywords);
}

}  // namespace accrete
