#include "table/encode/category_features.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

namespace accrete {
namespace {

// Bounds what a cross adds to each fold's model.
constexpr size_t kMostPairs = 4096;

// Totals of one quantity, by inner part and by code.
class Tally {
 public:
  static constexpr int kNoPart = -1;

  Tally(const CrossFitting& fitting, std::span<const uint32_t> codes, size_t count,
        const Matrix<float>& quantities, size_t k)
      : sums_(kInnerParts, count), weights_(kInnerParts, count) {
    for (size_t i = 0; i < codes.size(); ++i) {
      sums_[fitting.parts[i]][codes[i]] += fitting.targets.weights[i] * quantities[i][k];
      weights_[fitting.parts[i]][codes[i]] += fitting.targets.weights[i];
    }
  }

  std::vector<float> MeansWithout(int part) const {
    const std::vector<double> sums = Total(sums_, part);
    const std::vector<double> weights = Total(weights_, part);
    const double weight = std::reduce(weights.begin(), weights.end());
    const double overall = weight == 0 ? 0 : std::reduce(sums.begin(), sums.end()) / weight;
    std::vector<float> means(sums.size());
    for (size_t code = 0; code < means.size(); ++code) {
      means[code] =
          static_cast<float>((sums[code] - weights[code] * overall) / (weights[code] + kPriorRows));
    }
    return means;
  }

 private:
  static std::vector<double> Total(const Matrix<double>& parts, int without) {
    std::vector<double> total(parts.columns());
    for (int part = 0; part < kInnerParts; ++part) {
      if (part != without) std::ranges::transform(total, parts[part], total.begin(), std::plus());
    }
    return total;
  }

  Matrix<double> sums_;
  Matrix<double> weights_;
};

// `codes` has one below `count` for each training row. The last code is for all that is not listed;
// `store` puts the means in a feature, and may change that code's.
template <typename Store>
FeatureList FitMeans(const CrossFitting& fitting, const Matrix<float>& quantities,
                     std::span<const uint32_t> codes, size_t count, Store store) {
  FeatureList features;
  for (size_t k = 0; k < quantities.columns(); ++k) {
    const Tally tally(fitting, codes, count, quantities, k);
    v1::Feature feature = store(tally.MeansWithout(Tally::kNoPart));
    Matrix<float> values = EncodeAll(feature, fitting.dataset.table);
    std::vector<std::vector<float>> without;
    for (int part = 0; part < kInnerParts; ++part) {
      without.push_back(tally.MeansWithout(part));
      if (feature.has_cross()) without.back().back() = 0;
    }
    for (size_t i = 0; i < codes.size(); ++i)
      values[0][fitting.rows[i]] = without[fitting.parts[i]][codes[i]];
    features.Add(std::move(feature), std::move(values));
  }
  return features;
}

// The commonest that occur more than once, in ascending order.
std::vector<uint64_t> CommonPairs(std::span<const uint64_t> pairs) {
  absl::flat_hash_map<uint64_t, int> counts;
  for (const uint64_t pair : pairs) ++counts[pair];
  std::vector<std::pair<int, uint64_t>> ranked;
  for (const auto& [pair, count] : counts) {
    if (count > 1) ranked.emplace_back(count, pair);
  }
  std::ranges::sort(ranked, std::greater());
  std::vector<uint64_t> common(std::min(ranked.size(), kMostPairs));
  for (size_t i = 0; i < common.size(); ++i) common[i] = ranked[i].second;
  std::ranges::sort(common);
  return common;
}

}  // namespace

FeatureList Indicators(size_t field, int count) {
  FeatureList features;
  for (int code = 0; code < count; ++code) {
    v1::Feature feature = FeatureOf(field);
    feature.mutable_indicator()->set_category(code);
    features.Add(std::move(feature));
  }
  return features;
}

FeatureList FitCategoryMeans(const CrossFitting& fitting, const Matrix<float>& quantities,
                             size_t field, int categories) {
  const std::span<const double> cells = fitting.dataset.table[field];
  std::vector<uint32_t> codes(fitting.rows.size());
  std::ranges::transform(fitting.rows, codes.begin(), [&](Row row) {
    return static_cast<uint32_t>(std::isnan(cells[row]) ? categories : cells[row]);
  });
  return FitMeans(fitting, quantities, codes, categories + 1, [&](const std::vector<float>& means) {
    v1::Feature feature = FeatureOf(field);
    feature.mutable_lookup()->mutable_values()->Assign(means.begin(), means.end() - 1);
    feature.mutable_lookup()->set_unseen(means.back());
    return feature;
  });
}

FeatureList FitCrossMeans(const CrossFitting& fitting, const Matrix<float>& quantities,
                          size_t field, size_t other_field) {
  const Table& table = fitting.dataset.table;
  std::vector<uint64_t> pairs(fitting.rows.size());
  std::ranges::transform(fitting.rows, pairs.begin(), [&](Row row) {
    return PairOf(table[field][row], table[other_field][row]);
  });
  const std::vector<uint64_t> common = CommonPairs(pairs);
  absl::flat_hash_map<uint64_t, uint32_t> places;
  for (const uint64_t pair : common) places.emplace(pair, places.size());
  std::vector<uint32_t> codes(pairs.size());
  std::ranges::transform(pairs, codes.begin(), [&](uint64_t pair) {
    const auto found = places.find(pair);
    return found == places.end() ? static_cast<uint32_t>(common.size()) : found->second;
  });
  return FitMeans(
      fitting, quantities, codes, common.size() + 1, [&](const std::vector<float>& means) {
        v1::Feature feature = FeatureOf(field);
        feature.mutable_cross()->set_other_field(static_cast<int>(other_field));
        feature.mutable_cross()->mutable_pairs()->Assign(common.begin(), common.end());
        feature.mutable_cross()->mutable_values()->Assign(means.begin(), means.end() - 1);
        return feature;
      });
}

}  // namespace accrete
