#include "table/encode/derived_features.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "table/encode/category_features.h"
#include "table/encode/number_features.h"

namespace accrete {
namespace {

using Arithmetic = v1::Feature::Arithmetic;

constexpr int kMostCrossedClasses = 3;
// Pairs that are looked at for each that is kept.
constexpr size_t kChoice = 3;

// The fields of one kind, the more important ones tending to come first.
std::vector<int> DrawFields(const Dataset& dataset, const Pilot& pilot, Field::Kind kind,
                            Random& random) {
  const std::vector<Field> fields = LearnableFields(dataset.schema);
  const double floor = 1e-3 * std::ranges::max(pilot.importances) + 1e-30;
  std::vector<int> drawn;
  std::vector<double> keys(fields.size());
  for (int field = 0; field < std::ssize(fields); ++field) {
    keys[field] = std::log(pilot.importances[field] + floor) + random.Normal();
    if (fields[field].kind == kind) drawn.push_back(field);
  }
  std::ranges::stable_sort(drawn, std::greater(), [&](int field) { return keys[field]; });
  return drawn;
}

// All pairs of the first few fields, up to `count` of them.
std::vector<std::pair<int, int>> FirstPairs(const std::vector<int>& fields, size_t count) {
  std::vector<std::pair<int, int>> pairs;
  for (size_t second = 1; second < fields.size(); ++second) {
    for (size_t first = 0; first < second && pairs.size() < count; ++first)
      pairs.emplace_back(fields[first], fields[second]);
  }
  return pairs;
}

double SquaredNorm(std::span<const double> values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

std::vector<float> Values(const v1::Feature& feature, const Table& table, Rows rows) {
  std::vector<float> values(rows.size());
  Encoder(feature).Encode(table, rows, values.data(), rows.size());
  return values;
}

void AddRanks(v1::Feature& feature, const Table& table, Rows rows) {
  const std::vector<float> values = Values(feature, table, rows);
  const std::vector<double> cells(values.begin(), values.end());
  *feature.mutable_arithmetic()->mutable_ranked() =
      FitRanks(SortedNumbers(cells, RowRange(0, cells.size())));
}

// How much of the squared errors the best split on this feature removes.
double SplitGain(const v1::Feature& feature, const Table& table, const Pilot& pilot) {
  constexpr size_t kBins = 32;
  constexpr size_t kSample = 8 * kBins;
  const size_t rows = pilot.rows.size();
  std::vector<float> values = Values(feature, table, pilot.rows);
  for (float& value : values) value = std::isnan(value) ? -HUGE_VALF : value;
  std::array<float, kSample> sample{};
  for (size_t i = 0; i < kSample; ++i) sample[i] = values[i * rows / kSample];
  std::ranges::sort(sample);

  Matrix<double> sums(kBins, pilot.errors.columns());
  std::array<double, kBins> counts{};
  for (size_t i = 0; i < rows; ++i) {
    size_t bin = 0;
    for (size_t step = kBins / 2; step > 0; step /= 2)
      bin += step * static_cast<size_t>(values[i] > sample[(bin + step) * (kSample / kBins)]);
    ++counts[bin];
    std::ranges::transform(sums[bin], pilot.errors[i], sums[bin].begin(), std::plus());
  }
  for (size_t bin = 1; bin < kBins; ++bin) {
    counts[bin] += counts[bin - 1];
    std::ranges::transform(sums[bin], sums[bin - 1], sums[bin].begin(), std::plus());
  }
  double best = 0;
  std::vector<double> excess(sums.columns());
  for (size_t bin = 0; counts[bin] < counts.back(); ++bin) {
    const double share = counts[bin] / counts.back();
    std::ranges::transform(sums[bin], sums[kBins - 1], excess.begin(),
                           [&](double below, double all) { return below - share * all; });
    best = std::max(best, SquaredNorm(excess) / (counts[bin] * (1 - share) + kPriorRows));
  }
  return best;
}

struct Candidate {
  double gain = 0;
  v1::Feature feature;
};

// The best way to combine `start` with one more field.
Candidate Extend(const v1::Feature& start, int field, const Table& table, const Pilot& pilot) {
  Candidate best;
  for (const auto operation :
       {Arithmetic::OVER, Arithmetic::MINUS, Arithmetic::TIMES, Arithmetic::PLUS}) {
    v1::Feature feature = start;
    Arithmetic::Step& step = *feature.mutable_arithmetic()->add_steps();
    step.set_operation(operation);
    step.set_field(field);
    if (const double gain = SplitGain(feature, table, pilot); gain > best.gain)
      best = {gain, std::move(feature)};
  }
  return best;
}

void KeepBest(std::vector<Candidate>& candidates, size_t count) {
  std::erase_if(candidates, [](const Candidate& one) { return one.gain <= 0; });
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::gain);
  candidates.resize(std::min(candidates.size(), count));
}

// How much more of the squared errors the pairs' means remove than they would by chance.
double CrossGain(const Table& table, const Pilot& pilot, int field, int other_field) {
  absl::flat_hash_map<uint64_t, size_t> cells;
  const size_t width = pilot.errors.columns();
  std::vector<double> sums;
  std::vector<double> squares;
  std::vector<double> counts;
  for (size_t i = 0; i < pilot.rows.size(); ++i) {
    const Row row = pilot.rows[i];
    const size_t cell =
        cells.emplace(PairOf(table[field][row], table[other_field][row]), cells.size())
            .first->second;
    sums.resize(cells.size() * width);
    squares.resize(cells.size());
    counts.resize(cells.size());
    ++counts[cell];
    for (size_t k = 0; k < width; ++k) {
      sums[cell * width + k] += pilot.errors[i][k];
      squares[cell] += pilot.errors[i][k] * pilot.errors[i][k];
    }
  }
  double gain = 0;
  for (size_t cell = 0; cell < counts.size(); ++cell) {
    // The pilot has already fitted a part of the noise, so chance is taken at half.
    gain += (SquaredNorm(std::span(sums).subspan(cell * width, width)) - squares[cell] / 2) /
            (counts[cell] + kPriorRows);
  }
  return gain;
}

}  // namespace

FeatureList DeriveArithmetic(const Dataset& dataset, const Pilot& pilot, int count, bool ranks,
                             Random& random) {
  constexpr size_t kThirdFields = 10;
  std::vector<int> fields = DrawFields(dataset, pilot, Field::kNumber, random);
  std::vector<Candidate> candidates;
  for (const auto& [first, second] : FirstPairs(fields, kChoice * count))
    candidates.push_back(Extend(FeatureOf(first), second, dataset.table, pilot));
  KeepBest(candidates, count);

  // The best few pairs get a third field, if that helps them clearly.
  fields.resize(std::min(fields.size(), kThirdFields));
  for (size_t i = 0, few = (candidates.size() + 4) / 5; i < few; ++i) {
    Candidate best{1.2 * candidates[i].gain};
    for (const int field : fields) {
      Candidate longer = Extend(candidates[i].feature, field, dataset.table, pilot);
      if (longer.gain > best.gain) best = std::move(longer);
    }
    if (best.feature.has_arithmetic()) candidates.push_back(std::move(best));
  }
  KeepBest(candidates, count);
  FeatureList features;
  for (Candidate& candidate : candidates) {
    // A feature with any gain has a value that is not a gap.
    if (ranks) AddRanks(candidate.feature, dataset.table, pilot.rows);
    features.Add(std::move(candidate.feature));
  }
  return features;
}

FeatureList DeriveCrosses(const CrossFitting& fitting, const Pilot& pilot, int count,
                          Random& random) {
  std::vector<Candidate> candidates;
  for (const auto& [first, second] :
       FirstPairs(DrawFields(fitting.dataset, pilot, Field::kCategory, random), kChoice * count)) {
    candidates.push_back(
        {CrossGain(fitting.dataset.table, pilot, first, second), FeatureOf(first)});
    candidates.back().feature.mutable_cross()->set_other_field(second);
  }
  KeepBest(candidates, count);
  const Matrix<float> quantities = fitting.Quantities(kMostCrossedClasses);
  FeatureList features;
  for (const auto& [gain, feature] : candidates) {
    features.Append(
        FitCrossMeans(fitting, quantities, feature.field(), feature.cross().other_field()));
  }
  return features;
}

int CrossFeatureCount(const v1::Head& head) { return QuantityCount(head, kMostCrossedClasses); }

}  // namespace accrete
