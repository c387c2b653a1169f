#ifndef ACCRETE_ENSEMBLE_MIXING_QUADRATIC_H_
#define ACCRETE_ENSEMBLE_MIXING_QUADRATIC_H_

// Choosing weights and members where the objective is taken as quadratic. None of this reads a row.

#include <Eigen/Core>
#include <span>
#include <vector>

#include "ensemble/mixing/footprint.h"

namespace accrete {

// A function to second order, around `point`.
struct Expansion {
  Eigen::VectorXd point;
  double value = 0;
  Eigen::VectorXd gradient;
  Eigen::MatrixXd hessian;
};

// Its least over w >= 0, with no weight for members that are not `allowed`.
Eigen::VectorXd MinimizeExpansion(const Expansion& expansion, const std::vector<bool>& allowed);

// Bars the member that brings least for its footprint, and again, until the rest fit the bounds
// and each is worth its charge. In effect that raises the charge until they fit.
std::vector<bool> ChooseMembers(const Expansion& expansion, std::span<const Footprint> footprints,
                                std::vector<bool> allowed);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MIXING_QUADRATIC_H_
