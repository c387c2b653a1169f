#include "ensemble/mixing/quadratic.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <limits>

namespace accrete {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

std::vector<Index> Positive(const VectorXd& weights) {
  std::vector<Index> places;
  for (Index j = 0; j < weights.size(); ++j) {
    if (weights[j] > 0) places.push_back(j);
  }
  return places;
}

// Among some members. The trace of ridge is for members that copy each other.
Eigen::LLT<MatrixXd> FactorHessian(const Expansion& expansion, const std::vector<Index>& members) {
  MatrixXd hessian = expansion.hessian(members, members);
  hessian.diagonal().array() += 1e-12 * hessian.diagonal().maxCoeff() + 1e-300;
  return hessian.llt();
}

// Newton steps for the members that have weight, each as far as the first that loses it all.
void Descend(const Expansion& expansion, std::vector<Index> free, VectorXd& weights) {
  while (!free.empty()) {
    const VectorXd gradient = expansion.gradient + expansion.hessian * (weights - expansion.point);
    const VectorXd step = -FactorHessian(expansion, free).solve(VectorXd(gradient(free)));
    if (!step.allFinite()) return;
    double length = 1;
    Index blocking = -1;
    for (Index i = 0; i < step.size(); ++i) {
      if (weights[free[i]] + length * step[i] >= 0) continue;
      length = -weights[free[i]] / step[i];
      blocking = i;
    }
    for (Index i = 0; i < step.size(); ++i)
      weights[free[i]] = i == blocking ? 0 : std::max(weights[free[i]] + length * step[i], 0.0);
    if (blocking < 0) return;
    free.erase(free.begin() + blocking);
  }
}

// The active-set method of Lawson and Hanson.
VectorXd MinimizeFrom(const Expansion& expansion, const std::vector<bool>& allowed,
                      VectorXd weights) {
  for (Index j = 0; j < weights.size(); ++j) weights[j] *= allowed[j] ? 1 : 0;
  std::vector<Index> free = Positive(weights);
  for (Index round = 0; round <= 3 * weights.size(); ++round) {
    Descend(expansion, free, weights);
    const VectorXd gradient = expansion.gradient + expansion.hessian * (weights - expansion.point);
    Index steepest = -1;
    double slope = -1e-10 * expansion.value;
    for (Index j = 0; j < weights.size(); ++j) {
      if (!allowed[j] || weights[j] > 0 || gradient[j] >= slope) continue;
      steepest = j;
      slope = gradient[j];
    }
    if (steepest < 0) break;
    free = Positive(weights);
    free.push_back(steepest);
  }
  return weights;
}

}  // namespace

VectorXd MinimizeExpansion(const Expansion& expansion, const std::vector<bool>& allowed) {
  return MinimizeFrom(expansion, allowed, expansion.point);
}

std::vector<bool> ChooseMembers(const Expansion& expansion, std::span<const Footprint> footprints,
                                std::vector<bool> allowed) {
  VectorXd weights = expansion.point;
  std::vector<Index> members;
  while (true) {
    weights = MinimizeFrom(expansion, allowed, weights);
    members = Positive(weights);
    const auto count = static_cast<Index>(members.size());
    if (count <= 1) break;
    const MatrixXd inverse =
        FactorHessian(expansion, members).solve(MatrixXd::Identity(count, count));
    Footprint total;
    Index weakest = members.front();
    double least_worth = std::numeric_limits<double>::infinity();
    for (Index i = 0; i < count; ++i) {
      const Index j = members[i];
      total += footprints[j];
      // What the objective would gain without this member, once the others had made up for it.
      const double worth = weights[j] * weights[j] / (2 * inverse(i, i)) / footprints[j].share();
      if (!(worth < least_worth)) continue;
      weakest = j;
      least_worth = worth;
    }
    if (total.fits() && least_worth >= Footprint::kCharge * expansion.value) break;
    allowed[weakest] = false;
  }
  allowed.assign(allowed.size(), false);
  for (const Index j : members) allowed[j] = true;
  return allowed;
}

}  // namespace accrete
