#ifndef ACCRETE_TABLE_SPLIT_RARE_EVENTS_H_
#define ACCRETE_TABLE_SPLIT_RARE_EVENTS_H_

// Where nearly all rows are of one class, a sample of that class says nearly as much as all of it.
// Each use of a sample here leaves probabilities and scores true to the real base rate.

#include <optional>
#include <vector>

#include "table/dataset.h"

namespace accrete {

// If sampling would save at least half of the rows. All held-out rows are scored at first.
std::optional<v1::RareEvents> FindRareEvents(const Dataset& dataset);

// Has a data set that is split score only a sample of its common class, if that pays.
void ThinScoredRows(Dataset& dataset);

// Those of a fold's held-out rows that are scored, in the table's order; and their targets, in
// which each row of a sample stands for those that were left out too.
std::vector<Row> ScoredRows(const Dataset& dataset, int fold);
Targets ScoredTargets(const Dataset& dataset, Rows rows);

struct ClassSample {
  std::vector<Row> rows;
  // The head with the sample's prior, if that differs. Logits are offsets from the prior, and
  // sampling by class moves only the prior. So what is trained under this head serves the true one.
  std::optional<v1::Head> head;
};

// About `most` of the rows, in their order. Rare classes are spared, up to half of an even share.
// `head` has the prior of `rows`.
ClassSample SampleSparingRareClasses(const Dataset& dataset, const v1::Head& head, Rows rows,
                                     size_t most, uint64_t seed);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SPLIT_RARE_EVENTS_H_
