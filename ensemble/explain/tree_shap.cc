#include "ensemble/explain/tree_shap.h"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <set>

#include "subnetworks/backends/kernels.h"

namespace accrete {
namespace {

using kernels::Node;
// A value for each row.
using Lanes = Eigen::Array<double, kExplainedAtOnce, 1>;

// The passes recurse.
constexpr int kDeepest = 128;

struct QuadraturePoint {
  double place = 0;
  double weight = 0;
};
using Quadrature = std::vector<QuadraturePoint>;

// On [0, 1]. The places are the roots of a Legendre polynomial, found by Newton's method.
Quadrature GaussLegendre(unsigned count) {
  Quadrature points;
  for (unsigned i = 0; i < count; ++i) {
    double x = std::cos(std::numbers::pi * (i + 0.75) / (count + 0.5));
    double slope = 1;
    for (int step = 0; step < 8; ++step) {
      slope = count * (x * std::legendre(count, x) - std::legendre(count - 1, x)) / (x * x - 1);
      x -= std::legendre(count, x) / slope;
    }
    points.push_back({(1 + x) / 2, 1 / ((1 - x * x) * slope * slope)});
  }
  return points;
}

// Exact for a product of that many linear factors, less one.
const Quadrature& QuadratureFor(size_t factors) {
  static const std::vector<Quadrature> kAll = [] {
    std::vector<Quadrature> all;
    for (unsigned count = 0; count <= kDeepest / 2; ++count) all.push_back(GaussLegendre(count));
    return all;
  }();
  return kAll[std::max<size_t>((factors + 1) / 2, 1)];
}

// Nothing if it is too deep, or if a node has two parents, which the format does not rule out.
std::optional<int> DepthOf(std::span<const Node> tree) {
  std::vector<int> depths(tree.size());
  for (size_t place = 0; place < tree.size(); ++place) {
    if (tree[place].jump == 0) continue;
    for (int& child : std::span(depths).subspan(place + tree[place].jump, 2)) {
      if (child != 0 || tree[place].slot == 0 || depths[place] == kDeepest) return std::nullopt;
      child = depths[place] + 1;
    }
  }
  return std::ranges::max(depths);
}

double CoverOf(uint16_t upper_half) { return std::bit_cast<float>(uint32_t{upper_half} << 16); }

}  // namespace

// One block of rows through all the trees.
class TreeShap::Pass {
 public:
  Pass(const TreeShap& shap, const Predictor::Encoded& rows, const Matrix<double>& gains,
       size_t inputs)
      : shap_(shap),
        forest_(*shap.forest_),
        values_(shap.places_.size(), Lanes::Zero()),
        gains_(gains.columns(), Lanes::Zero()),
        paths_(inputs),
        contributions_(inputs, Lanes::Zero()) {
    for (int row = 0; row < static_cast<int>(rows.rows); ++row) {
      for (size_t i = 0; i < values_.size(); ++i)
        values_[i][row] = rows.values[shap.places_[i]][row];
      for (size_t k = 0; k < gains_.size(); ++k)
        gains_[k][row] = forest_.trees.factor() * gains[row][k];
    }
  }

  void AddTree(int tree, size_t root) {
    const size_t depth = shap_.depths_[tree];
    first_output_ = forest_.trees.first_outputs(tree);
    points_ = QuadratureFor(std::min(depth, shap_.source_count_));
    products_.resize(std::max(products_.size(), (depth + 1) * points_.size()));
    sums_.resize(products_.size());
    std::ranges::fill(At(products_, 0), Lanes::Ones());
    Visit(root, 0, 1);
  }

  const Lanes& base() const { return base_; }
  const std::vector<Lanes>& contributions() const { return contributions_; }

 private:
  // What the splits above a node have said of one input: z and o.
  struct Path {
    double cover = 1;
    Lanes passes = Lanes::Ones();
  };

  std::span<Lanes> At(std::vector<Lanes>& stack, size_t depth) const {
    return std::span(stack).subspan(depth * points_.size(), points_.size());
  }

  Lanes ValueOf(const Node& leaf) const {
    const int width = forest_.trees.leaf_width();
    if (width == 1) return leaf.value * gains_[first_output_];
    const auto values =
        forest_.leaf_values.As<float>().subspan(std::bit_cast<uint32_t>(leaf.value));
    Lanes sum = Lanes::Zero();
    for (int k = 0; k < width; ++k) sum += values[k] * gains_[first_output_ + k];
    return sum;
  }

  // From the products at this depth, leaves there the sums over the node's leaves of their values
  // times their products. `reach` is the node's share of the root's cover.
  void Visit(size_t place, size_t depth, double reach) {  // NOLINT(misc-no-recursion)
    const Node& node = forest_.nodes.As<Node>()[place];
    const std::span<Lanes> sums = At(sums_, depth);
    if (node.jump == 0) {
      const Lanes value = ValueOf(node);
      base_ += reach * value;
      for (size_t q = 0; q < sums.size(); ++q) sums[q] = value * At(products_, depth)[q];
      return;
    }
    const size_t split = (node.slot - 1) / 2;
    const double threshold = node.value;
    Lanes right;
    if (node.slot % 2 == 1) {
      right = values_[split].unaryExpr([=](double value) { return value < threshold ? 0.0 : 1.0; });
    } else {
      right =
          values_[split].unaryExpr([=](double value) { return value >= threshold ? 1.0 : 0.0; });
    }
    const size_t left = place + node.jump;
    const std::span<const uint16_t> covers = forest_.covers.As<uint16_t>().subspan(left, 2);
    double share = CoverOf(covers[1]) / (CoverOf(covers[0]) + CoverOf(covers[1]));
    if (!(share >= 0 && share <= 1)) share = 0.5;

    const int input = shap_.sources_[split];
    const Path before = paths_[input];
    std::ranges::fill(sums, Lanes::Zero());
    for (const bool is_right : {false, true}) {
      const double own = is_right ? share : 1 - share;
      paths_[input].cover = before.cover * own;
      paths_[input].passes = before.passes * (is_right ? right : Lanes(1 - right));
      Extend(before, paths_[input], own, depth);
      Visit(left + (is_right ? 1 : 0), depth + 1, reach * own);
      Credit(before, input, depth);
    }
    paths_[input] = before;
  }

  // Replaces the input's factor in the products. A row passes still, fails here, or failed before.
  void Extend(const Path& before, const Path& after, double share, size_t depth) {
    for (size_t q = 0; q < points_.size(); ++q) {
      const double t = points_[q].place;
      const double old = 1 / (before.cover + (1 - before.cover) * t);
      const double passing = (after.cover + (1 - after.cover) * t) * old;
      const double failing = after.cover * (1 - t) * old;
      At(products_, depth + 1)[q] =
          At(products_, depth)[q] *
          (share + (failing - share) * before.passes + (passing - failing) * after.passes);
    }
  }

  // A leaf's integrand is its product times (o - z) over the input's factor. Each split on the
  // input adds its change to that ratio, so along a path they add up to the last.
  void Credit(const Path& before, int input, size_t depth) {
    const Path& after = paths_[input];
    Lanes credit = Lanes::Zero();
    for (size_t q = 0; q < points_.size(); ++q) {
      const auto [t, weight] = points_[q];
      const auto gain_by_passing = [&, t = t, weight = weight](double cover) {
        return weight * ((1 - cover) / (cover + (1 - cover) * t) + 1 / (1 - t));
      };
      const Lanes& below = At(sums_, depth + 1)[q];
      credit += below * (gain_by_passing(after.cover) * after.passes -
                         gain_by_passing(before.cover) * before.passes);
      At(sums_, depth)[q] += below;
    }
    contributions_[input] += credit;
  }

  const TreeShap& shap_;
  const Forest& forest_;
  std::vector<Lanes> values_;  // By the forest's input.
  std::vector<Lanes> gains_;   // By output.
  std::vector<Path> paths_;    // By input.

  size_t first_output_ = 0;
  std::span<const QuadraturePoint> points_;
  std::vector<Lanes> products_;  // Both by depth and point.
  std::vector<Lanes> sums_;

  Lanes base_ = Lanes::Zero();
  std::vector<Lanes> contributions_;
};

std::optional<TreeShap> TreeShap::For(const Model& model, const Inputs& inputs, size_t fold_model) {
  const FoldModel& fold = model.predictor().ModelOf(fold_model);
  const Forest* forest = std::get_if<Forest>(&fold.family);
  if (forest == nullptr || fold.link.kind_case() != v1::Link::KIND_NOT_SET) return std::nullopt;
  TreeShap shap(*forest);
  for (const int input : forest->trees.inputs()) {
    shap.places_.push_back(model.predictor().PlacesOf(fold_model)[input]);
    shap.sources_.push_back(inputs.SourceOf(shap.places_.back()));
    if (shap.sources_.back() == Inputs::kSeveral) return std::nullopt;
  }
  shap.source_count_ = std::set(shap.sources_.begin(), shap.sources_.end()).size();
  std::span<const Node> nodes = forest->nodes.As<Node>();
  for (const uint32_t size : forest->trees.sizes()) {
    const std::optional<int> depth = DepthOf(nodes.first(size));
    if (!depth) return std::nullopt;
    shap.depths_.push_back(*depth);
    nodes = nodes.subspan(size);
  }
  return shap;
}

void TreeShap::AddShares(const Predictor::Encoded& rows, const Matrix<double>& gains,
                         Shares& shares) const {
  Pass pass(*this, rows, gains, shares.contributions.columns());
  for (size_t tree = 0, root = 0; tree < depths_.size();
       root += forest_->trees.sizes(static_cast<int>(tree++)))
    pass.AddTree(static_cast<int>(tree), root);
  for (int row = 0; row < static_cast<int>(rows.rows); ++row) {
    shares.bases[row] += pass.base()[row];
    for (size_t input = 0; input < shares.contributions.columns(); ++input)
      shares.contributions[row][input] += pass.contributions()[input][row];
  }
}

}  // namespace accrete
