#ifndef ACCRETE_ENSEMBLE_EXPLAIN_TREE_SHAP_H_
#define ACCRETE_ENSEMBLE_EXPLAIN_TREE_SHAP_H_

#include <optional>
#include <vector>

#include "ensemble/explain/inputs.h"
#include "ensemble/explain/shares.h"

namespace accrete {

// Exact Shapley values of a forest, where a split on an input that is left out sends a row both
// ways, in proportion to their covers.
//
// A leaf counts for the product, over the inputs on its path, of o if the input is there and z if
// not: o is 1 if the row passes all of that input's splits, and z is the product of their shares of
// cover. The Shapley value of input i in such a product is
//
//   the integral from 0 to 1 of (o_i - z_i) * the product over j != i of (z_j + (o_j - z_j) t),
//
// a polynomial, which Gauss-Legendre quadrature gives exactly. Products are carried down the tree
// and their sums back up, so a row costs nodes * depth / 2 steps.
class TreeShap {
 public:
  // Nothing unless that fold model is a forest whose leaves add up to its logits, and whose splits
  // each read one input. The model outlives it.
  static std::optional<TreeShap> For(const Model& model, const Inputs& inputs, size_t fold_model);

  // Adds the shares of each row's outputs times its `gains`, for up to kExplainedAtOnce rows.
  void AddShares(const Predictor::Encoded& rows, const Matrix<double>& gains, Shares& shares) const;

 private:
  class Pass;

  explicit TreeShap(const Forest& forest) : forest_(&forest) {}

  const Forest* forest_;
  // For each of the forest's inputs, its place among the predictor's values, and its source.
  std::vector<int> places_;
  std::vector<int> sources_;
  size_t source_count_ = 0;  // How many different ones.
  std::vector<int> depths_;  // By tree.
};

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_EXPLAIN_TREE_SHAP_H_
