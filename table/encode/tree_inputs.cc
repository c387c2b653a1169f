#include "table/encode/tree_inputs.h"

#include <algorithm>
#include <cmath>

#include <numeric>
#include <vector>

#include "table/encode/encoder.h"
#include "table/encode/text_features.h"

namespace accrete {
namespace {

constexpr int kMostEncodedClasses = 8;

// A category's mean is pulled towards the overall one as if by this many rows.
constexpr double kPriorRows = 10;

v1::Feature::Binned FitBins(const std::vector<double>& sorted, int bins) {
  std::vector<size_t> steps;  // Where the value changes.
  for (size_t i = 1; i < sorted.size(); ++i) {
    if (sorted[i] != sorted[i - 1]) steps.push_back(i);
  }
  v1::Feature::Binned binned;
  size_t bin_start = 0;
  for (size_t k = 0; k < steps.size(); ++k) {
    const size_t cuts_left = bins - 1 - binned.cuts_size();
    // The rows that remain are shared evenly, so one common value does not use up many bins.
    const bool full = (steps[k] - bin_start) * (cuts_left + 1) >= sorted.size() - bin_start;
    if (!full && steps.size() - k > cuts_left) continue;
    const double below = sorted[steps[k] - 1];
    const double middle = std::midpoint(below, sorted[steps[k]]);
    binned.add_cuts(middle < sorted[steps[k]] ? middle : below);
    bin_start = steps[k];
  }
  return binned;
}

int IndicatorCount(int categories, int max_one_hot) {
  return categories <= 2 ? categories : std::min(categories, max_one_hot);
}

int EncodingCount(int categories, const v1::Head& head) {
  return categories <= 2 ? 0 : QuantityCount(head, kMostEncodedClasses);
}

// How far each category's mean of quantity `k` is from the overall one, on the rows outside `part`.
v1::Feature::Lookup FitMeans(const CrossFitting& fitting, std::span<const double> cells,
                             size_t categories, const Matrix<float>& quantities, size_t k,
                             int part) {
  std::vector<double> sums(categories + 1);  // The last is for categories that the schema lacks.
  std::vector<double> weights(categories + 1);
  for (size_t i = 0; i < fitting.rows.size(); ++i) {
    if (fitting.parts[i] == part) continue;
    const double cell = cells[fitting.rows[i]];
    const size_t code = std::isnan(cell) ? categories : static_cast<size_t>(cell);
    sums[code] += fitting.targets.weights[i] * quantities[i][k];
    weights[code] += fitting.targets.weights[i];
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  const double overall = total == 0 ? 0 : std::accumulate(sums.begin(), sums.end(), 0.0) / total;
  const auto mean = [&](size_t code) {
    return static_cast<float>((sums[code] - weights[code] * overall) /
                              (weights[code] + kPriorRows));
  };
  v1::Feature::Lookup lookup;
  for (size_t code = 0; code < categories; ++code) lookup.add_values(mean(code));
  lookup.set_unseen(mean(categories));
  return lookup;
}

CrossFitted AddTargetEncodings(const CrossFitting& fitting, const Matrix<float>& quantities,
                               size_t field, int categories, v1::Encoder& encoder) {
  constexpr int kNoPart = -1;
  const std::span<const double> cells = fitting.dataset.table[field];
  CrossFitted fitted{EncodedWidth(encoder),
                     Matrix<float>(fitting.rows.size(), quantities.columns())};
  for (size_t k = 0; k < quantities.columns(); ++k) {
    *AddFeature(encoder, field).mutable_lookup() =
        FitMeans(fitting, cells, categories, quantities, k, kNoPart);
    for (int part = 0; part < kInnerParts; ++part) {
      const v1::Feature::Lookup means = FitMeans(fitting, cells, categories, quantities, k, part);
      for (size_t i = 0; i < fitting.rows.size(); ++i) {
        if (fitting.parts[i] == part) fitted.values[i][k] = LookUp(means, cells[fitting.rows[i]]);
      }
    }
  }
  return fitted;
}

}  // namespace

TreeInputs FitTreeInputs(const Dataset& dataset, Rows rows, const TreeInputOptions& options) {
  const CrossFitting fitting(dataset, rows, options.seed);
  const Matrix<float> quantities = fitting.Quantities(kMostEncodedClasses);
  const std::vector<Field> fields = FieldsOf(dataset.schema);
  TreeInputs inputs;
  v1::Encoder& encoder = inputs.encoder;
  std::vector<CrossFitted> fitted;
  for (size_t field = 0; field < fields.size(); ++field) {
    const int categories = fields[field].categories;
    if (fields[field].kind == Field::kNumber) {
      *AddFeature(encoder, field).mutable_binned() =
          FitBins(SortedNumbers(dataset.table[field], rows), options.bins);
    }
    if (fields[field].kind == Field::kTokens)
      fitted.push_back(AddTextFeatures(fitting, field, encoder));
    for (int code = 0; code < IndicatorCount(categories, options.max_one_hot); ++code) {
      AddFeature(encoder, field).mutable_indicator()->set_category(code);
    }
    if (EncodingCount(categories, dataset.head) > 0)
      fitted.push_back(AddTargetEncodings(fitting, quantities, field, categories, encoder));
  }
  inputs.training = EncodeTraining(encoder, fitting, fitted);
  return inputs;
}

int TreeFeatureCount(const Field& field, const v1::Head& head, int max_one_hot) {
  if (field.kind == Field::kNumber) return 1;
  if (field.kind == Field::kTokens) return TextFeatureCount(head);
  return IndicatorCount(field.categories, max_one_hot) + EncodingCount(field.categories, head);
}

}  // namespace accrete
