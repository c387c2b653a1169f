#ifndef ACCRETE_ENSEMBLE_MIXING_ENSEMBLER_H_
#define ACCRETE_ENSEMBLE_MIXING_ENSEMBLER_H_

#include <span>
#include <vector>

#include "accrete/v1/spec.pb.h"
#include "ensemble/mixing/weight_solver.h"

namespace accrete {

struct Mixture {
  std::vector<double> weights;  // One for each member.
  double penalty = 0;           // The sum of (lambda r + beta) |w|.
  // The ensemble's logits, each row's under weights that were fitted without it.
  Matrix<double> cross_fitted;
};

// Weighs a candidate's members, of which there is at least one, as the ensembler prescribes. It
// completes `problem`, whose start and footprints are the caller's.
Mixture FitMixture(const v1::EnsemblerSpec& ensembler, const MemberOutputs& members,
                   std::span<const double> complexities, WeightProblem problem = {});

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MIXING_ENSEMBLER_H_
