#ifndef ACCRETE_TABLE_SPLIT_FOLDS_H_
#define ACCRETE_TABLE_SPLIT_FOLDS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "table/table.h"

namespace accrete {

// Which fold holds each row out. A fold trains on every other row that is in use.
struct Folds {
  static constexpr int32_t kNeverHeldOut = -1;
  static constexpr int32_t kUnused = -2;

  // Rows come in the table's order.
  std::vector<Row> HeldOut(int fold) const;
  std::vector<Row> Training(int fold) const;

  std::vector<int32_t> of_row;
  bool trains_on_all = false;  // Its own rows too, when there is no split.
};

// The number of folds that suits a table of this size under this time limit. 1 is a hold-out.
int DefaultFoldCount(size_t rows, size_t fields, int logits, std::optional<double> seconds);

// Deals whole units into `count` folds, or one each if they are fewer. The folds get near-equal
// shares of every class or, for a quantity, of every stretch of its range.
Folds DealFolds(const Targets& targets, bool has_classes, int count, uint64_t seed);

// Holds out whole units, about a tenth of the rows but no more than validation needs. It is at
// least one of `most_parts`.
Folds HoldOut(const Targets& targets, bool has_classes, int most_parts, uint64_t seed);

// Holds out about the latest fifth of the rows, and trains on those more than `gap` before them.
// Rows of equal time stay together. Either side may come out empty.
Folds SplitForward(std::span<const double> times, double gap);

// A seeded sample of `most` of the rows, in their order; or all, if they are no more.
std::vector<Row> SampleRows(Rows rows, size_t most, uint64_t seed);

// A random part from 0 to `count` - 1 for each row, the same for all rows of a unit. If units are
// times, the parts are successive periods.
std::vector<int> DrawParts(const Targets& targets, int count, uint64_t seed);

// Whether the labels of part `other` may influence how `part` is scored.
inline bool MayInform(const Targets& targets, int other, int part) {
  return targets.units_are_times ? other < part : other != part;
}

}  // namespace accrete

#endif  // ACCRETE_TABLE_SPLIT_FOLDS_H_
