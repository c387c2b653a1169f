#include "table/split/rare_events.h"

#include <algorithm>
#include <numeric>

#include "base/random.h"
#include "table/heads.h"

namespace accrete {
namespace {

// With this many common rows for each other one, estimates vary only 3% more than with all.
constexpr size_t kRowsPerEvent = 30;
constexpr size_t kFewestRows = 50'000;
// A metric such as precision turns on the few common rows that look like events.
constexpr double kFewestScoredRows = 200'000;

int ClassOf(const Dataset& dataset, Row row) {
  return static_cast<int>(dataset.targets.labels[row]);
}

std::vector<std::vector<Row>> SortIntoClasses(const Dataset& dataset, Rows rows) {
  std::vector<std::vector<Row>> classes(dataset.head.classes_size());
  for (const Row row : rows) classes[ClassOf(dataset, row)].push_back(row);
  return classes;
}

bool IsThinned(const Dataset& dataset, Row row) {
  const v1::Split& split = dataset.split;
  return split.has_rare_events() && ClassOf(dataset, row) == split.rare_events().common_class();
}

}  // namespace

std::optional<v1::RareEvents> FindRareEvents(const Dataset& dataset) {
  if (!Decides(dataset.head)) return std::nullopt;
  const size_t rows = dataset.table.rows;
  const std::vector<std::vector<Row>> classes = SortIntoClasses(dataset, RowRange(0, rows));
  const auto common = std::ranges::max_element(classes, {}, &std::vector<Row>::size);
  v1::RareEvents rare;
  rare.set_common_class(static_cast<int>(common - classes.begin()));
  rare.set_useful_rows(std::max(kFewestRows, kRowsPerEvent * (rows - common->size())));
  rare.set_scored_share(1);
  return 2 * rare.useful_rows() <= rows ? std::optional(rare) : std::nullopt;
}

void ThinScoredRows(Dataset& dataset) {
  v1::Split& split = dataset.split;
  if (!split.has_rare_events()) return;
  const auto useful = static_cast<double>(split.rare_events().useful_rows());
  const double share = std::max(kFewestScoredRows / static_cast<double>(split.held_out_rows()),
                                useful / static_cast<double>(dataset.table.rows));
  if (share > 0.5) return;
  split.mutable_rare_events()->set_scored_share(share);
  size_t scored = 0;
  for (int fold = 0; fold < split.folds(); ++fold) scored += ScoredRows(dataset, fold).size();
  split.set_held_out_rows(scored);
}

std::vector<Row> ScoredRows(const Dataset& dataset, int fold) {
  std::vector<Row> rows = dataset.folds.HeldOut(fold);
  const double share = dataset.split.rare_events().scored_share();
  // The first stays, so that no fold is left without a row.
  std::erase_if(rows, [&, first = rows.empty() ? 0 : rows.front()](Row row) {
    return IsThinned(dataset, row) && row != first && Random(DeriveSeed(0, row)).Uniform() >= share;
  });
  return rows;
}

Targets ScoredTargets(const Dataset& dataset, Rows rows) {
  Targets targets = dataset.targets.Select(rows);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (IsThinned(dataset, rows[i]))
      targets.weights[i] /= dataset.split.rare_events().scored_share();
  }
  return targets;
}

ClassSample SampleSparingRareClasses(const Dataset& dataset, const v1::Head& head, Rows rows,
                                     size_t most, uint64_t seed) {
  if (!Decides(dataset.head) || rows.size() <= most) return {SampleRows(rows, most, seed)};
  const std::vector<std::vector<Row>> classes = SortIntoClasses(dataset, rows);
  std::vector<size_t> spared(classes.size());
  size_t others = 0;
  for (size_t k = 0; k < classes.size(); ++k) {
    const size_t least = std::min(classes[k].size(), most / (2 * classes.size()));
    if (classes[k].size() * most < least * rows.size()) spared[k] = least;
    if (spared[k] == 0) others += classes[k].size();
  }
  if (others == rows.size()) return {SampleRows(rows, most, seed)};

  const size_t room = most - std::reduce(spared.begin(), spared.end());
  ClassSample sample{.head = head};
  auto& shares = *sample.head->mutable_class_shares();
  for (int k = 0; k < shares.size(); ++k) {
    const size_t count = classes[k].size();
    if (count == 0) continue;
    const size_t kept = spared[k] > 0 ? spared[k] : std::max<size_t>(count * room / others, 1);
    for (const Row row : SampleRows(classes[k], kept, DeriveSeed(seed, k)))
      sample.rows.push_back(row);
    shares[k] *= static_cast<double>(kept) / static_cast<double>(count);
  }
  const double total = std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share /= total;
  std::ranges::sort(sample.rows);
  return sample;
}

}  // namespace accrete
