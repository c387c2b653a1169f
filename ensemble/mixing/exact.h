#ifndef ACCRETE_ENSEMBLE_MIXING_EXACT_H_
#define ACCRETE_ENSEMBLE_MIXING_EXACT_H_

#include <span>

#include "ensemble/mixing/mixture.h"
#include "ensemble/mixing/weight_solver.h"

namespace accrete {

// Gives scalar mixtures their best weights from 0 up, head by head. `parts` has each row's, and
// `problem` the members' starts and footprints. `targets` are of the outputs' rows.
void SolveExactly(const v1::Head& head, const Outputs& outputs, const Targets& targets,
                  std::span<const int> parts, WeightProblem problem, FittedMixture& fitted);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MIXING_EXACT_H_
