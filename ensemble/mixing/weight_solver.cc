#include "ensemble/mixing/weight_solver.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "ensemble/mixing/quadratic.h"
#include "table/split/folds.h"

namespace accrete {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

std::span<double> Span(Eigen::Ref<MatrixXd> values) {
  return {values.data(), static_cast<size_t>(values.size())};
}

Expansion Zero(const VectorXd& point) {
  return {point, 0, VectorXd::Zero(point.size()), MatrixXd::Zero(point.size(), point.size())};
}

Expansion Add(Expansion sum, const Expansion& more) {
  sum.value += more.value;
  sum.gradient += more.gradient;
  sum.hessian += more.hessian;
  return sum;
}

// The loss is summed part by part, so one pass over the rows serves any choice of parts.
class Objective {
 public:
  using ByPart = std::vector<Expansion>;
  using Parts = std::vector<int>;

  Objective(const MemberOutputs& members, const WeightProblem& problem, std::span<const int> parts)
      : members_(members),
        count_(std::ssize(members.logits)),
        rows_(std::ranges::max(parts) + 1),
        part_weights_(rows_.size()),
        penalties_(Eigen::Map<const VectorXd>(problem.penalties.data(), count_)) {
    for (Row row = 0; row < parts.size(); ++row) {
      rows_[parts[row]].push_back(row);
      part_weights_[parts[row]] += members.targets.weights[row];
    }
    std::vector<double> losses(count_);
    tbb::parallel_for(Index{0}, count_, [&](Index j) {
      losses[j] = MeanLoss(members.head, members.logits[j]->values(), members.targets);
    });
    const double per_row = std::ranges::min(losses) / static_cast<double>(members.targets.size());
    // Where the members separate the rows perfectly, the loss alone would fall for ever as the
    // weights grow. A trace of ridge keeps them finite.
    constexpr double kRidge = 0.1;
    ridge_ = 2 * per_row * kRidge;
    stiffness_ = 2 * per_row * problem.evenness;
  }

  int part_count() const { return static_cast<int>(rows_.size()); }

  // Those that have rows and that `uses` accepts.
  Parts Choose(const std::function<bool(int)>& uses) const {
    Parts parts;
    for (int part = 0; part < part_count(); ++part) {
      if (!rows_[part].empty() && uses(part)) parts.push_back(part);
    }
    return parts;
  }

  ByPart Losses(const VectorXd& weights, const Parts& parts) const {
    // Fixed blocks, summed in a fixed order.
    const size_t block = std::max(16, 1024 / members_.head.width());
    ByPart losses(rows_.size());
    for (const int part : parts) {
      losses[part] = tbb::parallel_deterministic_reduce(
          tbb::blocked_range<size_t>(0, rows_[part].size(), block), Zero(weights),
          [&](const tbb::blocked_range<size_t>& places, Expansion sum) {
            AddLoss(Rows(rows_[part]).subspan(places.begin(), places.size()), sum);
            return sum;
          },
          Add);
    }
    return losses;
  }

  // Only the members that are `allowed` pull each other's weights.
  Expansion Total(const ByPart& losses, const Parts& parts,
                  const std::vector<bool>& allowed) const {
    const VectorXd& weights = losses[parts.front()].point;
    Expansion sum = Zero(weights);
    double weight = 0;
    for (const int part : parts) {
      sum = Add(std::move(sum), losses[part]);
      weight += part_weights_[part];
    }
    VectorXd mask(count_);
    std::copy(allowed.begin(), allowed.end(), mask.begin());
    MatrixXd spring = -stiffness_ / std::max(mask.sum(), 1.0) * mask.lazyProduct(mask.transpose());
    spring.diagonal().array() += stiffness_ * mask.array() + ridge_;
    const VectorXd pull = spring.lazyProduct(weights);
    return {weights, sum.value / weight + penalties_.dot(weights) + weights.dot(pull) / 2,
            sum.gradient / weight + penalties_ + pull,
            MatrixXd(sum.hessian.selfadjointView<Eigen::Lower>()) / weight + spring};
  }

 private:
  // Fills the Hessian's lower half.
  void AddLoss(Rows rows, Expansion& sum) const {
    // With many classes most are ruled out for any one row, and add nothing to the curvature.
    constexpr double kNegligible = 1e-4;
    const Index width = members_.head.width();
    MatrixXd outputs(width, count_);  // Of one row.
    VectorXd logits(width);
    VectorXd slope(width);
    VectorXd norms(width);
    MatrixXd roots(count_, width * std::ssize(rows));
    Index filled = 0;
    for (const Row row : rows) {
      const double weight = members_.targets.weights[row];
      for (Index j = 0; j < count_; ++j)
        std::ranges::copy((*members_.logits[j])[row], outputs.col(j).data());
      logits = outputs.lazyProduct(sum.point);
      const Labels labels = members_.targets.of(row);

      sum.value += weight * members_.head.Loss(Span(logits), labels);
      members_.head.Gradient(Span(logits), labels, Span(slope));
      sum.gradient += weight * outputs.transpose().lazyProduct(slope);
      members_.head.ApplyCurvatureRoot(Span(logits), labels, Span(outputs));
      norms = outputs.rowwise().squaredNorm();
      const double least = kNegligible * norms.maxCoeff();
      for (Index k = 0; k < width; ++k) {
        if (norms[k] > least) roots.col(filled++) = std::sqrt(weight) * outputs.row(k).transpose();
      }
    }
    if (filled > 0) sum.hessian.selfadjointView<Eigen::Lower>().rankUpdate(roots.leftCols(filled));
  }

  const MemberOutputs& members_;
  Index count_;
  std::vector<std::vector<Row>> rows_;  // By part.
  std::vector<double> part_weights_;
  VectorXd penalties_;
  // The curvatures of the terms that are quadratic in the weights.
  double ridge_ = 0;
  double stiffness_ = 0;
};

// Newton's method on some of the parts.
struct Descent {
  // The last step is taken unchecked, once it is worth less than `tolerance` of the objective.
  VectorXd Minimize(const std::vector<bool>& allowed) {
    constexpr int kMostEvaluations = 40;
    Expansion here = objective.Total(losses, parts, allowed);
    VectorXd target = MinimizeExpansion(here, allowed);
    for (int evaluation = 0; evaluation < kMostEvaluations; ++evaluation) {
      const VectorXd step = target - here.point;
      if (step.dot(here.hessian * step) <= tolerance * here.value) break;
      Objective::ByPart next = objective.Losses(target, parts);
      Expansion there = objective.Total(next, parts, allowed);
      if (Obeys(here.point, allowed) && !(there.value <= here.value)) {
        target = (target + here.point) / 2;
        continue;
      }
      losses = std::move(next);
      here = std::move(there);
      target = MinimizeExpansion(here, allowed);
    }
    return target;
  }

  VectorXd Solve(std::span<const Footprint> footprints, const std::vector<bool>& allowed) {
    VectorXd weights = Minimize(allowed);
    if (footprints.empty()) return weights;
    return Minimize(ChooseMembers(objective.Total(losses, parts, allowed), footprints, allowed));
  }

  static bool Obeys(const VectorXd& weights, const std::vector<bool>& allowed) {
    for (Index j = 0; j < weights.size(); ++j) {
      if (weights[j] != 0 && !allowed[j]) return false;
    }
    return true;
  }

  const Objective& objective;
  Objective::Parts parts;
  double tolerance = 0;
  Objective::ByPart losses;  // At the latest point.
};

}  // namespace

SolvedWeights SolveWeights(const MemberOutputs& members, const WeightProblem& problem,
                           std::span<const int> parts) {
  const Objective objective(members, problem, parts);
  const Index count = std::ssize(members.logits);
  const VectorXd even = VectorXd::Constant(count, 1 / static_cast<double>(count));
  VectorXd start = Eigen::Map<const VectorXd>(problem.start.data(), std::ssize(problem.start));
  if (start.sum() == 0) start = even;
  std::vector<bool> allowed(count, true);
  for (size_t j = 0; j < problem.footprints.size(); ++j) allowed[j] = problem.footprints[j].fits();

  Descent all{objective, objective.Choose([](int /*part*/) { return true; }), 1e-5};
  all.losses = objective.Losses(start, all.parts);
  const VectorXd weights = all.Solve(problem.footprints, allowed);
  SolvedWeights solved{{weights.begin(), weights.end()},
                       std::vector<std::vector<double>>(objective.part_count())};
  tbb::parallel_for(0, objective.part_count(), [&](int part) {
    // The objective is convex, so starting near the answer saves steps and leaves no trace in it.
    Descent others{objective, objective.Choose([&](int other) {
                     return MayInform(members.targets, other, part);
                   }),
                   3e-3, all.losses};
    const VectorXd without =
        others.parts.empty() ? even : others.Solve(problem.footprints, allowed);
    solved.without_part[part].assign(without.begin(), without.end());
  });
  return solved;
}

}  // namespace accrete
