#include "table/split/folds.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/matrix.h"
#include "base/random.h"

namespace accrete {
namespace {

// A row's class, or which twentieth of the rows its label is in.
std::vector<size_t> Stratify(const Targets& targets, bool has_classes) {
  constexpr size_t kStretches = 20;
  if (has_classes) return {targets.labels.begin(), targets.labels.end()};
  std::vector<double> sorted = targets.labels;
  std::ranges::sort(sorted);
  std::vector<double> bounds;
  for (size_t i = 1; i < kStretches; ++i) bounds.push_back(sorted[i * sorted.size() / kStretches]);
  std::vector<size_t> strata(targets.size());
  for (size_t row = 0; row < strata.size(); ++row) {
    strata[row] = std::ranges::upper_bound(bounds, targets.labels[row]) - bounds.begin();
  }
  return strata;
}

struct Unit {
  size_t place = 0;
  size_t rows = 0;
  size_t stratum = 0;  // The rarest among its rows.
};

}  // namespace

std::vector<Row> Folds::HeldOut(int fold) const {
  std::vector<Row> rows = RowRange(0, of_row.size());
  std::erase_if(rows, [&](Row row) { return of_row[row] != fold; });
  return rows;
}

std::vector<Row> Folds::Training(int fold) const {
  std::vector<Row> rows = RowRange(0, of_row.size());
  if (trains_on_all) return rows;
  std::erase_if(rows, [&](Row row) { return of_row[row] == fold || of_row[row] == kUnused; });
  return rows;
}

// More folds train each model on more rows, but leave time for fewer members. Even counts keep a
// pair of cores busy.
int DefaultFoldCount(size_t rows, size_t fields, int logits, std::optional<double> seconds) {
  constexpr double kSecondsWithoutLimit = 300;
  const double typical_task = 25e-6 * (static_cast<double>(rows) + 2000) *
                              (1 + static_cast<double>(fields) / 50) * std::cbrt(logits);
  const double tasks_per_core = seconds.value_or(kSecondsWithoutLimit) / typical_task;
  if (rows >= 50'000 && tasks_per_core < 12) return 1;
  if (rows >= 200'000 || tasks_per_core < 40) return 4;
  return tasks_per_core < 200 ? 6 : 8;
}

Folds DealFolds(const Targets& targets, bool has_classes, int count, uint64_t seed) {
  const std::vector<size_t> strata = Stratify(targets, has_classes);
  std::vector<size_t> stratum_rows(std::ranges::max(strata) + 1);
  for (const size_t stratum : strata) ++stratum_rows[stratum];

  std::vector<Unit> units;
  std::vector<size_t> unit_of_row(targets.size());
  absl::flat_hash_map<uint32_t, uint32_t> places;
  for (size_t row = 0; row < targets.size(); ++row) {
    const size_t place = unit_of_row[row] =
        places.emplace(targets.unit(row), units.size()).first->second;
    if (place == units.size()) units.push_back({place, 0, strata[row]});
    ++units[place].rows;
    if (stratum_rows[strata[row]] < stratum_rows[units[place].stratum])
      units[place].stratum = strata[row];
  }
  // Large units go first, so that small ones can even things out.
  Random(seed).Shuffle(units);
  std::ranges::stable_sort(units, std::greater(), &Unit::rows);

  std::vector<size_t> sizes(std::min<size_t>(count, units.size()));
  Matrix<size_t> shares(stratum_rows.size(), sizes.size());
  std::vector<int32_t> fold_of_unit(units.size());
  for (const Unit& unit : units) {
    const std::span<size_t> share = shares[unit.stratum];
    size_t fold = 0;
    for (size_t other = 1; other < sizes.size(); ++other) {
      if (std::tie(share[other], sizes[other]) < std::tie(share[fold], sizes[fold])) fold = other;
    }
    share[fold] += unit.rows;
    sizes[fold] += unit.rows;
    fold_of_unit[unit.place] = static_cast<int32_t>(fold);
  }
  Folds folds;
  for (const size_t unit : unit_of_row) folds.of_row.push_back(fold_of_unit[unit]);
  return folds;
}

Folds HoldOut(const Targets& targets, bool has_classes, int most_parts, uint64_t seed) {
  constexpr size_t kEnoughRows = 50'000;
  const int parts = static_cast<int>(std::clamp<size_t>(targets.size() / kEnoughRows, 10, 100));
  Folds folds = DealFolds(targets, has_classes, std::min(parts, most_parts), seed);
  // The first fold has the largest unit, and the only row of any class that has just one.
  const int32_t last = std::ranges::max(folds.of_row);
  for (int32_t& fold : folds.of_row) fold = fold == last ? 0 : Folds::kNeverHeldOut;
  return folds;
}

Folds SplitForward(std::span<const double> times, double gap) {
  std::vector<double> sorted(times.begin(), times.end());
  std::ranges::sort(sorted);
  // The hold-out starts no earlier than the second different time, so that something precedes it.
  const double second = *std::upper_bound(sorted.begin(), sorted.end() - 1, sorted.front());
  const double start = std::max(sorted[sorted.size() * 4 / 5], second);
  Folds folds;
  for (const double time : times) {
    folds.of_row.push_back(time >= start        ? 0
                           : time < start - gap ? Folds::kNeverHeldOut
                                                : Folds::kUnused);
  }
  return folds;
}

std::vector<Row> SampleRows(Rows rows, size_t most, uint64_t seed) {
  Random random(seed);
  std::vector<Row> sample;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (random.Below(rows.size() - i) < most - sample.size()) sample.push_back(rows[i]);
  }
  return sample;
}

std::vector<int> DrawParts(const Targets& targets, int count, uint64_t seed) {
  std::vector<int> parts(targets.size());
  if (targets.units_are_times) {
    std::vector<Row> order = RowRange(0, parts.size());
    std::ranges::stable_sort(order, {}, [&](Row row) { return targets.unit(row); });
    for (size_t rank = 0; rank < order.size(); ++rank)
      parts[order[rank]] = static_cast<int>(rank * count / order.size());
    return parts;
  }
  for (size_t row = 0; row < parts.size(); ++row)
    parts[row] = static_cast<int>(DeriveSeed(seed, targets.unit(row)) % count);
  return parts;
}

}  // namespace accrete
