#ifndef ACCRETE_ENSEMBLE_MIXING_WEIGHT_SOLVER_H_
#define ACCRETE_ENSEMBLE_MIXING_WEIGHT_SOLVER_H_

#include <span>
#include <vector>

#include "base/matrix.h"
#include "subnetworks/heads/head.h"
#include "table/table.h"

namespace accrete {

// The members of one candidate, as their logits on the same rows. All of it is borrowed.
struct MemberOutputs {
  // The ensemble's logits under these weights.
  Matrix<double> Combine(std::span<const double> weights) const;
  void CombineRow(std::span<const double> weights, size_t row, std::span<double> sum) const;

  const Head& head;
  const Targets& targets;
  std::vector<const Matrix<float>*> logits;
};

struct SolvedWeights {
  std::vector<double> weights;
  std::vector<std::vector<double>>
      without_part;  // For each part, fitted on the rows that may inform it. 1/N if there are none.
};

// Minimises, over w >= 0,
//   loss(sum_j w_j logits_j) + sum_j penalties_j w_j + (evenness L / rows) sum_j (w_j - mean w)^2,
// where L is the best member's loss, by Newton steps. `parts` has each row's, from 0.
// The result does not depend on the threads.
SolvedWeights SolveWeights(const MemberOutputs& members, std::span<const double> penalties,
                           double evenness, std::span<const int> parts);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MIXING_WEIGHT_SOLVER_H_
