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
double Roughness(const v1::Head& head, std::span<const double> labels, Rows order) {
  double sum = 0;
  for (size_t i = 1; i < order.size(); ++i) {
    const double step = labels[order[i]] - labels[order[i - 1]];
    sum += IsQuantity(head.kind()) ? std::pow(step / head.deviation(), 2) : step == 0 ? 0 : 1;
  }
  return sum;
}

// Sorting by a column that gives the label away makes the labels as smooth as sorting by the label
// itself does. Unlike a correlation, this sees any shape and needs no fitting.
std::vector<std::string> FindGiveaways(const Dataset& dataset, const HeadPart& part) {
  std::vector<double> labels(dataset.table.rows);
  for (Row row = 0; row < labels.size(); ++row)
    labels[row] = dataset.targets.of(row)[part.labels.first];
  std::vector<Row> shuffled = RowRange(0, dataset.table.rows);
  std::erase_if(shuffled, [&](Row row) { return std::isnan(labels[row]); });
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
    return Roughness(part.head, labels, order);
  };
  const double least = roughness_by(labels);
  const double share = IsQuantity(part.head.kind()) ? 0.01 : 0.08;
  const double bound = least + share * (Roughness(part.head, labels, shuffled) - least);

  std::vector<std::string> names;
  const std::vector<Field> fields = InputFields(dataset.schema);
  for (size_t i = 0; i < fields.size() && bound > least; ++i) {
    const std::string& name = dataset.schema.columns(fields[i].column).name();
    if (fields[i].has_words() || fields[i].kind == Field::kHidden ||
        (!names.empty() && names.back() == name)) {
      continue;
    }
    if (roughness_by(dataset.table[i]) <= bound) names.push_back(name);
  }
  return names;
}

}  // namespace

std::vector<std::string> FindGiveaways(const Dataset& dataset) {
  std::vector<std::string> names;
  for (const HeadPart& part : PartsOf(dataset.head)) {
    if (part.head.kind() == v1::Head::MULTILABEL || LacksLabels(part.head.kind())) continue;
    for (const std::string& name : FindGiveaways(dataset, part)) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

}  // namespace accrete
