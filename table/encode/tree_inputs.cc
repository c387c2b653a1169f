#include "table/encode/tree_inputs.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "base/random.h"
#include "table/encode/encoder.h"

namespace accrete {
namespace {

constexpr int kMostEncodedClasses = 8;
constexpr size_t kInnerFolds = 5;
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
  if (categories <= 2) return 0;
  return head.kind() == v1::Head::MULTICLASS ? std::min(head.classes_size(), kMostEncodedClasses)
                                             : 1;
}

// The value whose mean the encoding of this rank holds: the label, or whether it is the class
// that is `rank`th commonest.
std::function<double(double)> Quantity(const v1::Head& head, int rank) {
  if (head.kind() == v1::Head::REGRESSION) {
    return [&head](double label) { return (label - head.mean()) / head.deviation(); };
  }
  std::vector<int> classes(head.classes_size());
  std::iota(classes.begin(), classes.end(), 0);
  std::ranges::stable_sort(classes, std::greater(),
                           [&](int code) { return head.class_shares(code); });
  return [chosen = classes[rank]](double label) { return label == chosen ? 1 : 0; };
}

v1::Feature::Lookup FitMeans(const Dataset& dataset, int column, Rows rows,
                             const std::function<double(double)>& quantity) {
  const size_t categories = dataset.schema.columns(column).categories_size();
  std::vector<double> sums(categories + 1);  // The last is for categories that the schema lacks.
  std::vector<double> weights(categories + 1);
  const std::span<const double> cells = dataset.table[column];
  for (const Row row : rows) {
    const size_t code = std::isnan(cells[row]) ? categories : static_cast<size_t>(cells[row]);
    sums[code] += dataset.targets.weights[row] * quantity(dataset.targets.labels[row]);
    weights[code] += dataset.targets.weights[row];
  }
  const double overall = rows.empty() ? 0
                                      : std::accumulate(sums.begin(), sums.end(), 0.0) /
                                            std::accumulate(weights.begin(), weights.end(), 0.0);
  const auto mean = [&](size_t code) {
    return static_cast<float>((sums[code] + kPriorRows * overall) / (weights[code] + kPriorRows) -
                              overall);
  };
  v1::Feature::Lookup lookup;
  for (size_t code = 0; code < categories; ++code) lookup.add_values(mean(code));
  lookup.set_unseen(mean(categories));
  return lookup;
}

struct TargetEncoding {
  int feature = 0;
  int column = 0;
  std::function<double(double)> quantity;
};

// Gives each training row the means of the inner folds that it is not in.
void CrossFit(const Dataset& dataset, Rows rows, const std::vector<TargetEncoding>& encodings,
              uint64_t seed, Matrix<float>& features) {
  std::vector<Row> order = RowRange(0, rows.size());
  Random(seed).Shuffle(order);
  for (size_t fold = 0; fold < kInnerFolds; ++fold) {
    std::vector<Row> others;
    std::vector<size_t> inside;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (order[i] % kInnerFolds == fold) {
        inside.push_back(i);
      } else {
        others.push_back(rows[i]);
      }
    }
    for (const TargetEncoding& encoding : encodings) {
      const v1::Feature::Lookup means =
          FitMeans(dataset, encoding.column, others, encoding.quantity);
      for (const size_t i : inside) {
        features[i][encoding.feature] = LookUp(means, dataset.table[encoding.column][rows[i]]);
      }
    }
  }
}

}  // namespace

TreeInputs FitTreeInputs(const Dataset& dataset, Rows rows, const TreeInputOptions& options) {
  TreeInputs inputs;
  v1::Encoder& encoder = inputs.encoder;
  std::vector<TargetEncoding> encodings;
  for (int column = 0; column < dataset.schema.columns_size(); ++column) {
    if (dataset.schema.columns(column).type() == v1::Column::NUMBER) {
      *AddFeature(encoder, column).mutable_binned() =
          FitBins(SortedNumbers(dataset.table[column], rows), options.bins);
      continue;
    }
    const int categories = dataset.schema.columns(column).categories_size();
    for (int code = 0; code < IndicatorCount(categories, options.max_one_hot); ++code) {
      AddFeature(encoder, column).mutable_indicator()->set_category(code);
    }
    for (int rank = 0; rank < EncodingCount(categories, dataset.head); ++rank) {
      encodings.push_back({encoder.features_size(), column, Quantity(dataset.head, rank)});
      *AddFeature(encoder, column).mutable_lookup() =
          FitMeans(dataset, column, rows, encodings.back().quantity);
    }
  }
  inputs.training = Encode(encoder, dataset.table, rows);
  CrossFit(dataset, rows, encodings, options.seed, inputs.training);
  return inputs;
}

int TreeFeatureCount(const v1::Column& column, const v1::Head& head, int max_one_hot) {
  if (column.type() == v1::Column::NUMBER) return 1;
  return IndicatorCount(column.categories_size(), max_one_hot) +
         EncodingCount(column.categories_size(), head);
}

}  // namespace accrete
