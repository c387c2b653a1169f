#ifndef ACCRETE_ENSEMBLE_EXPLAIN_WALKS_H_
#define ACCRETE_ENSEMBLE_EXPLAIN_WALKS_H_

#include <span>
#include <vector>

#include "ensemble/explain/inputs.h"
#include "ensemble/explain/shares.h"

namespace accrete {

// Estimates the Shapley values of any fold model, where each input that is left out takes one of
// its typical cells, independently of the others.
//
// A walk replaces a row's inputs by typical cells one by one, in a random order, and then puts them
// back in the same order. Each input is credited with half of the change that it makes each way,
// which is exact for pairs of inputs. The cells come from an orthogonal array: a round of
// kTypicalCells walks has each cell of an input once, and as many rounds have each pair of cells.
// All rows take the same walks, so they have the same base.
class Walks {
 public:
  // Shares a budget of walks among these fold models, by their weights. Both others outlive it.
  Walks(const Model& model, const Inputs& inputs, std::span<const size_t> fold_models);

  // Adds the shares of each row's outputs times its `gains`. `rows` has the cells of `table`, of
  // which there are up to kExplainedAtOnce.
  void AddShares(size_t fold_model, const Table& table, SwappableRows rows,
                 const Matrix<double>& gains, Shares& shares) const;

 private:
  const Table& TypicalFor(size_t walk, int input) const;

  const Model& model_;
  const Inputs& inputs_;
  std::vector<Slice> walks_;                // By fold model.
  std::vector<Table> typical_;              // All rows of the i-th have each column's i-th cell.
  std::vector<std::vector<int>> shuffles_;  // Of those, by input.
};

// Each row's outputs of a fold model, times its gains.
std::vector<double> WeighOutputs(const Matrix<float>& outputs, const Matrix<double>& gains);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_EXPLAIN_WALKS_H_
