#ifndef ACCRETE_ENSEMBLE_MIXING_WEIGHT_SOLVER_H_
#define ACCRETE_ENSEMBLE_MIXING_WEIGHT_SOLVER_H_

#include <span>
#include <vector>

#include "base/matrix.h"
#include "ensemble/mixing/footprint.h"
#include "subnetworks/heads/head.h"
#include "table/table.h"

namespace accrete {

// The members of one candidate, as their logits on the same rows. All of it is borrowed.
struct MemberOutputs {
  const Head& head;
  const Targets& targets;
  std::vector<const Matrix<float>*> logits;
};

// Each list has an entry for each member.
struct WeightProblem {
  std::vector<double> penalties;
  double evenness = 0;
  std::vector<double> start;          // Only saves steps. May be empty.
  std::vector<Footprint> footprints;  // If there are any, members are left out until the rest fit.
};

struct SolvedWeights {
  std::vector<double> weights;
  // For each part, fitted on the rows that may inform it. 1/N if there are none.
  std::vector<std::vector<double>> without_part;
};

// Minimises, over w >= 0,
//   loss(sum_j w_j logits_j) + sum_j penalties_j w_j + (evenness L / rows) sum_j (w_j - mean w)^2,
// where L is the best member's loss, by Newton steps. `parts` has each row's, from 0.
// The result does not depend on the threads.
SolvedWeights SolveWeights(const MemberOutputs& members, const WeightProblem& problem,
                           std::span<const int> parts);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MIXING_WEIGHT_SOLVER_H_
