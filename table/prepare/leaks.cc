#include "table/prepare/leaks.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/random.h"
#include "table/fields.h"

namespace accrete {
namespace {

constexpr size_t kFewestRows = 30;
constexpr size_t kMostRows = 3000;

// How much the labels of neighbouring rows differ.
double Roughness(const Dataset& dataset, Rows order) {
  double sum = 0;
  for (size_t i = 1; i < order.size(); ++i) {
    const double step = dataset.targets.labels[order[i]] - dataset.targets.labels[order[i - 1]];
    sum += dataset.head.kind() == v1::Head::REGRESSION
               ? std::pow(step / dataset.head.deviation(), 2)
           : step == 0 ? 0
                       : 1;
  }
  return sum;
}

}  // namespace

// Sorting by a column that gives the label away makes the labels as smooth as sorting by the label
// itself does. Unlike a correlation, this sees any shape and needs no fitting.
std::vector<std::string> FindGiveaways(const Dataset& dataset) {
  std::vector<Row> shuffled = RowRange(0, dataset.table.rows);
  // A duplicate would always be its original's neighbour.
  if (dataset.split.kind() == v1::Split::STRATIFIED)
    std::erase_if(shuffled, [&](Row row) { return dataset.targets.unit(row) != row; });
  if (shuffled.size() < kFewestRows) return {};
  Random(0).Shuffle(shuffled);
  shuffled.resize(std::min(shuffled.size(), kMostRows));
  const auto roughness_by = [&](std::span<const double> values) {
    std::vector<std::pair<double, Row>> keyed;
    keyed.reserve(shuffled.size());
    for (const Row row : shuffled)
      keyed.emplace_back(
          std::isnan(values[row]) ? std::numeric_limits<double>::infinity() : values[row], row);
    std::ranges::stable_sort(keyed, {}, &std::pair<double, Row>::first);
    std::vector<Row> order(keyed.size());
    std::ranges::transform(keyed, order.begin(), &std::pair<double, Row>::second);
    return Roughness(dataset, order);
  };
  const double least = roughness_by(dataset.targets.labels);
  const double share = dataset.head.kind() == v1::Head::REGRESSION ? 0.01 : 0.08;
  const double bound = least + share * (Roughness(dataset, shuffled) - least);

  std::vector<std::string> names;
  const std::vector<Field> fields = FieldsOf(dataset.schema);
  for (size_t i = 0; i < fields.size() && bound > least; ++i) {
    const std::string& name = dataset.schema.columns(fields[i].column).name();
    if (fields[i].kind == Field::kTokens || (!names.empty() && names.back() == name)) continue;
    if (roughness_by(dataset.table[i]) <= bound) names.push_back(name);
  }
  return names;
}

}  // namespace accrete
