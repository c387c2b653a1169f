#include "subnetworks/forest/forest.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/status.h"

namespace accrete {
namespace {

int FindLeaf(const v1::Forest& forest, int node, std::span<const float> features) {
  while (forest.features(node) >= 0) {
    const float value = features[forest.features(node)];
    const bool left =
        std::isnan(value) ? forest.gaps_go_left(node) : value < forest.thresholds(node);
    node = static_cast<int>(forest.targets(node)) + (left ? 0 : 1);
  }
  return node;
}

}  // namespace

absl::Status CheckForest(const v1::Forest& forest, int features, int outputs) {
  const int nodes = forest.features_size();
  const int64_t width = forest.leaf_width();
  if (width < 1 || forest.transform() != v1::Forest::IDENTITY ||
      forest.thresholds_size() != nodes || forest.gaps_go_left_size() != nodes ||
      forest.targets_size() != nodes || forest.covers_size() != nodes ||
      forest.first_outputs_size() != forest.roots_size()) {
    return BadInput("the forest's arrays do not match");
  }
  for (int tree = 0; tree < forest.roots_size(); ++tree) {
    if (int64_t{forest.roots(tree)} >= nodes || forest.first_outputs(tree) + width > outputs) {
      return BadInput("tree ", tree, " has no root or no output");
    }
  }
  for (int node = 0; node < nodes; ++node) {
    const int64_t target = forest.targets(node);
    const bool sound = forest.features(node) < 0 ? target + width <= forest.leaf_values_size()
                                                 : forest.features(node) < features &&
                                                       target > node && target + 1 < nodes;
    if (!sound) return BadInput("node ", node, " points outside the forest");
  }
  return absl::OkStatus();
}

Matrix<float> PredictForest(const v1::Forest& forest, const Matrix<float>& features, int outputs) {
  // A block of rows and one tree stay in cache together.
  constexpr size_t kBlock = 256;
  Matrix<float> logits(features.rows(), outputs);
  for (size_t begin = 0; begin < features.rows(); begin += kBlock) {
    const size_t end = std::min(features.rows(), begin + kBlock);
    for (int tree = 0; tree < forest.roots_size(); ++tree) {
      for (size_t row = begin; row < end; ++row) {
        const int leaf = FindLeaf(forest, static_cast<int>(forest.roots(tree)), features[row]);
        const float* values = forest.leaf_values().data() + forest.targets(leaf);
        float* sums = &logits[row][forest.first_outputs(tree)];
        for (int k = 0; k < forest.leaf_width(); ++k) sums[k] += values[k];
      }
    }
  }
  return logits;
}

}  // namespace accrete
