#ifndef ACCRETE_TABLE_SPLIT_FOLDS_H_
#define ACCRETE_TABLE_SPLIT_FOLDS_H_

#include <vector>

#include "accrete/v1/spec.pb.h"
#include "table/dataset.h"

namespace accrete {

// The split for a table of this size, with at least one row in every fold.
v1::Split ChooseSplit(const v1::JobSpec& spec, size_t rows);

// Rows dealt into folds of near-equal size, each with its share of every class or, for a
// regression, of every stretch of the label's range. Rows come in the table's order.
class Folds {
 public:
  Folds(const Targets& targets, const v1::Split& split);

  int count() const { return count_; }
  std::vector<Row> HeldOut(int fold) const { return Select(fold, true); }
  std::vector<Row> Training(int fold) const { return Select(fold, false); }

 private:
  std::vector<Row> Select(int fold, bool inside) const;

  int count_;
  std::vector<int> fold_of_row_;
};

}  // namespace accrete

#endif  // ACCRETE_TABLE_SPLIT_FOLDS_H_
