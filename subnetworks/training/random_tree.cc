#include "subnetworks/training/random_tree.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "subnetworks/heads/head.h"

namespace accrete {

RandomTreeGrower::RandomTreeGrower(const v1::ExtraTreesRecipe& recipe, const v1::Head& head,
                                   Matrix<float> features, const Targets& targets, uint64_t seed)
    : features_(std::move(features)),
      tries_(std::ceil(recipe.features_per_split() * static_cast<double>(features_.columns()))),
      min_split_rows_(recipe.min_split_rows()),
      random_(seed),
      order_(features_.columns()),
      node_{.sums = std::vector<double>(LogitWidth(head))},
      left_sums_(LogitWidth(head)) {
  std::iota(order_.begin(), order_.end(), 0);
  const bool by_class = head.kind() == v1::Head::MULTICLASS;
  for (Row row = 0; row < targets.size(); ++row) {
    const double label = head.kind() == v1::Head::REGRESSION
                             ? Standardize(head, targets.labels[row])
                             : targets.labels[row];
    const double weight = std::max(targets.weights[row], 1e-20);
    examples_.push_back({row, by_class ? static_cast<int>(label) : 0,
                         static_cast<float>(by_class ? weight : weight * label),
                         static_cast<float>(weight), static_cast<float>(label)});
  }
}

void RandomTreeGrower::Grow(ForestBuilder& forest) {
  forest.BeginTree(0);
  std::vector<Examples> queue = {examples_};
  std::vector<float> means(node_.sums.size());
  for (size_t next = 0; next < queue.size(); ++next) {
    const Examples examples = queue[next];
    node_.weight = 0;
    std::ranges::fill(node_.sums, 0.0);
    bool mixed = false;
    for (const Example& example : examples) {
      node_.weight += example.weight;
      node_.sums[example.output] += example.amount;
      mixed |= example.label != examples.front().label;
    }
    const bool may_split = mixed && examples.size() >= min_split_rows_ &&
                           queue.size() / 2 + 1 < ForestBuilder::kMostLeaves;
    const std::optional<Split> split = may_split ? ChooseSplit(examples) : std::nullopt;
    if (!split) {
      for (size_t k = 0; k < means.size(); ++k)
        means[k] = static_cast<float>(node_.sums[k] / node_.weight);
      forest.AddLeaf(means, node_.weight);
      continue;
    }
    forest.AddSplit(split->feature, split->threshold, split->gaps_go_left, node_.weight);
    // Always swapping is faster than guessing the side.
    size_t lefts = 0;
    for (Example& example : examples) {
      const bool left = split->GoesLeft(features_[example.row][split->feature]);
      std::swap(example, examples[lefts]);
      lefts += static_cast<size_t>(left);
    }
    queue.push_back(examples.first(lefts));
    queue.push_back(examples.subspan(lefts));
  }
}

// Features that are constant in the node do not count as tries.
std::optional<RandomTreeGrower::Split> RandomTreeGrower::ChooseSplit(Examples examples) {
  std::optional<Split> best;
  double best_score = -1;
  for (size_t drawn = 0, tried = 0; drawn < order_.size() && tried < tries_; ++drawn) {
    std::swap(order_[drawn], order_[drawn + random_.Below(order_.size() - drawn)]);
    const std::optional<Split> split = DrawSplit(examples, order_[drawn]);
    visits_ += static_cast<double>(examples.size());
    if (!split) continue;
    ++tried;
    if (const double score = Score(examples, *split); score > best_score) {
      best_score = score;
      best = split;
    }
  }
  return best;
}

// A split with examples on both sides, if there is one. The threshold lies between the values of
// two random examples, or else between the extremes.
std::optional<RandomTreeGrower::Split> RandomTreeGrower::DrawSplit(Examples examples, int feature) {
  const auto draw = [&] {
    return features_[examples[random_.Below(examples.size())].row][feature];
  };
  float low = draw();
  float high = draw();
  if (high < low) std::swap(low, high);
  if (!(low < high)) {
    low = std::numeric_limits<float>::infinity();
    high = -low;
    bool has_gaps = false;
    for (const Example& example : examples) {
      const float value = features_[example.row][feature];
      low = std::min(low, value);
      high = std::max(high, value);
      has_gaps |= std::isnan(value);
    }
    if (low == high && has_gaps) return Split{feature, low, /*gaps_go_left=*/true};
    if (low >= high) return std::nullopt;
  }
  const auto threshold = static_cast<float>(random_.Uniform(low, high));
  return Split{feature, threshold > low ? threshold : high, random_.Next() % 2 == 0};
}

// The squared error of the node's children, negated and up to a constant.
double RandomTreeGrower::Score(Examples examples, const Split& split) {
  const float* values = features_.values().data() + split.feature;
  const size_t stride = features_.columns();
  const auto side = [&](const Example& example) {
    return static_cast<float>(split.GoesLeft(values[example.row * stride]));
  };
  double left_weight = 0;
  if (left_sums_.size() == 1) {
    double sum = 0;  // In a register, which a sum chosen by index cannot be.
    for (const Example& example : examples) {
      left_weight += side(example) * example.weight;
      sum += side(example) * example.amount;
    }
    left_sums_[0] = sum;
  } else {
    std::ranges::fill(left_sums_, 0.0);
    for (const Example& example : examples) {
      const float weight = side(example) * example.weight;
      left_weight += weight;
      left_sums_[example.output] += weight;
    }
  }
  double left = 0;
  double right = 0;
  for (size_t k = 0; k < left_sums_.size(); ++k) {
    left += left_sums_[k] * left_sums_[k];
    right += (node_.sums[k] - left_sums_[k]) * (node_.sums[k] - left_sums_[k]);
  }
  return left / left_weight + right / std::max(node_.weight - left_weight, 1e-12 * node_.weight);
}

}  // namespace accrete
