#include "ensemble/mixing/weight_solver.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "table/split/folds.h"

namespace accrete {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

std::span<double> Span(Eigen::Ref<MatrixXd> values) {
  return {values.data(), static_cast<size_t>(values.size())};
}

// A function to second order, around one point.
struct Expansion {
  double value = 0;
  VectorXd gradient;
  MatrixXd hessian;
};

class Objective {
 public:
  Objective(const MemberOutputs& members, std::span<const double> penalties, double evenness)
      : members_(members),
        count_(std::ssize(members.logits)),

        penalties_(Eigen::Map<const VectorXd>(penalties.data(), count_)) {
    double best = std::numeric_limits<double>::infinity();
    for (const Matrix<float>* logits : members.logits) {
      best = std::min(best, MeanLoss(members.head, logits->values(), members.targets));
    }
    const double per_row = best / static_cast<double>(members.targets.size());
    // Where the members separate the rows perfectly, the loss alone would fall for ever as the
    // weights grow. A trace of ridge keeps them finite.
    constexpr double kRidge = 0.1;
    spring_ = 2 * per_row *
              ((evenness + kRidge) * MatrixXd::Identity(count_, count_).array() -
               evenness / static_cast<double>(count_))
                  .matrix();
  }

  // Makes the loss that of the rows that `uses` accepts, and returns whether there are any.
  bool UseRows(const std::function<bool(size_t)>& uses) {
    shares_ = members_.targets.weights;
    for (size_t row = 0; row < shares_.size(); ++row) shares_[row] *= uses(row) ? 1 : 0;
    const double total = std::reduce(shares_.begin(), shares_.end());
    for (double& share : shares_) share /= total;
    return total > 0;
  }

  Expansion At(const VectorXd& weights) const {
    // Fixed blocks, summed in a fixed order.
    const size_t block = std::max(16, 2048 / members_.head.width());
    Expansion sum = tbb::parallel_deterministic_reduce(
        tbb::blocked_range<size_t>(0, members_.targets.size(), block),
        Expansion{0, VectorXd::Zero(count_), MatrixXd::Zero(count_, count_)},
        [&](const tbb::blocked_range<size_t>& rows, Expansion partial) {
          AddLoss(weights, rows, partial);
          return partial;
        },
        [](const Expansion& left, const Expansion& right) {
          return Expansion{left.value + right.value, left.gradient + right.gradient,
                           left.hessian + right.hessian};
        });
    const VectorXd pull = spring_.lazyProduct(weights);
    sum.value += penalties_.dot(weights) + weights.dot(pull) / 2;
    sum.gradient += penalties_ + pull;
    sum.hessian += spring_;
    return sum;
  }

 private:
  void AddLoss(const VectorXd& weights, const tbb::blocked_range<size_t>& rows,
               Expansion& sum) const {
    const Index width = members_.head.width();
    MatrixXd outputs(width, count_);  // Of one row.
    VectorXd logits(width);
    VectorXd slope(width);
    MatrixXd roots(width * static_cast<Index>(rows.size()), count_);
    Index filled = 0;
    for (size_t row = rows.begin(); row < rows.end(); ++row) {
      const double share = shares_[row];
      if (share == 0) continue;
      for (Index j = 0; j < count_; ++j)
        std::ranges::copy((*members_.logits[j])[row], outputs.col(j).data());
      logits = outputs.lazyProduct(weights);
      const double label = members_.targets.labels[row];

      sum.value += share * members_.head.Loss(Span(logits), label);
      members_.head.Gradient(Span(logits), label, Span(slope));
      sum.gradient += share * outputs.transpose().lazyProduct(slope);
      members_.head.ApplyCurvatureRoot(Span(logits), Span(outputs));
      roots.middleRows(filled, width) = std::sqrt(share) * outputs;
      filled += width;
    }
    sum.hessian.noalias() += roots.topRows(filled).transpose() * roots.topRows(filled);
  }

  const MemberOutputs& members_;
  Index count_;
  std::vector<double> shares_;  // Of each row in the loss.
  VectorXd penalties_;
  MatrixXd spring_;  // The Hessian of the terms that are quadratic in the weights.
};

// The least of the expansion around `weights` over w >= 0, by coordinate descent.
VectorXd MinimizeExpansion(const Expansion& expansion, VectorXd weights) {
  constexpr int kMostSweeps = 5000;
  VectorXd gradient = expansion.gradient;
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    double largest_move = 0;
    for (Index j = 0; j < weights.size(); ++j) {
      const double curvature = std::max(expansion.hessian(j, j), 1e-300);
      const double move = std::max(-weights[j], -gradient[j] / curvature);
      weights[j] += move;
      gradient += move * expansion.hessian.col(j);
      largest_move = std::max(largest_move, std::abs(move));
    }
    if (largest_move < 1e-9) break;
  }
  return weights;
}

VectorXd Minimize(const Objective& objective, VectorXd weights) {
  constexpr int kMostEvaluations = 40;
  constexpr double kTolerance = 1e-8;
  Expansion here = objective.At(weights);
  VectorXd target = MinimizeExpansion(here, weights);
  for (int evaluation = 0; evaluation < kMostEvaluations; ++evaluation) {
    Expansion there = objective.At(target);
    if (!(there.value <= here.value)) {
      target = (target + weights) / 2;
      continue;
    }
    weights = target;
    here = std::move(there);
    target = MinimizeExpansion(here, weights);
    if (here.gradient.dot(weights - target) <= kTolerance * here.value) break;
  }
  return weights;
}

}  // namespace

Matrix<double> MemberOutputs::Combine(std::span<const double> weights) const {
  Matrix<double> sum(targets.size(), head.width());
  for (size_t row = 0; row < sum.rows(); ++row) CombineRow(weights, row, sum[row]);
  return sum;
}

void MemberOutputs::CombineRow(std::span<const double> weights, size_t row,
                               std::span<double> sum) const {
  std::ranges::fill(sum, 0.0);
  for (size_t j = 0; j < logits.size(); ++j) {
    for (size_t k = 0; k < sum.size(); ++k) sum[k] += weights[j] * (*logits[j])[row][k];
  }
}

SolvedWeights SolveWeights(const MemberOutputs& members, std::span<const double> penalties,
                           double evenness, std::span<const int> parts) {
  Objective objective(members, penalties, evenness);
  const VectorXd even =
      VectorXd::Constant(std::ssize(penalties), 1 / static_cast<double>(penalties.size()));
  objective.UseRows([](size_t /*row*/) { return true; });
  const VectorXd weights = Minimize(objective, even);
  SolvedWeights solved{.weights = {weights.begin(), weights.end()}};
  for (int part = 0, last = std::ranges::max(parts); part <= last; ++part) {
    const bool any =
        objective.UseRows([&](size_t row) { return MayInform(members.targets, parts[row], part); });
    // The objective is convex, so starting near the answer saves steps and leaves no trace in it.
    const VectorXd without = any ? Minimize(objective, weights) : even;
    solved.without_part.emplace_back(without.begin(), without.end());
  }
  return solved;
}

}  // namespace accrete
