#include "table/split/folds.h"

#include <algorithm>
#include <numeric>

#include "base/random.h"

namespace accrete {
namespace {

// More folds train each model on more rows, which matters most where rows are few and cheap.
// Even counts keep a pair of cores busy.
int DefaultFolds(size_t rows) {
  if (rows <= 10'000) return 8;
  if (rows <= 100'000) return 6;
  return rows <= 400'000 ? 4 : 2;
}

}  // namespace

v1::Split ChooseSplit(const v1::JobSpec& spec, size_t rows) {
  v1::Split split;
  const size_t folds = spec.has_folds() ? spec.folds() : DefaultFolds(rows);
  split.set_folds(static_cast<int>(std::min(folds, rows)));
  split.set_seed(DeriveSeed(spec.seed(), "split"));
  return split;
}

Folds::Folds(const Targets& targets, const v1::Split& split)
    : count_(split.folds()), fold_of_row_(targets.size()) {
  Random random(split.seed());
  std::vector<Row> order = RowRange(0, targets.size());
  random.Shuffle(order);
  std::ranges::stable_sort(order, {}, [&](Row row) { return targets.labels[row]; });

  std::vector<int> deal(split.folds());
  std::iota(deal.begin(), deal.end(), 0);
  for (size_t i = 0; i < order.size(); ++i) {
    const size_t turn = i % deal.size();
    // A fixed order would give one fold the lowest label of every round. Within a class the order
    // stays, which keeps the folds' counts of it within one of each other.
    if (turn == 0 && i > 0 && targets.labels[order[i]] != targets.labels[order[i - 1]])
      random.Shuffle(deal);
    fold_of_row_[order[i]] = deal[turn];
  }
}

std::vector<Row> Folds::Select(int fold, bool inside) const {
  std::vector<Row> rows;
  for (Row row = 0; row < fold_of_row_.size(); ++row) {
    if ((fold_of_row_[row] == fold) == inside) rows.push_back(row);
  }
  return rows;
}

}  // namespace accrete
