#ifndef ACCRETE_SUBNETWORKS_TRAINING_FOREST_BUILDER_H_
#define ACCRETE_SUBNETWORKS_TRAINING_FOREST_BUILDER_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "subnetworks/backends/kernels.h"
#include "subnetworks/forest/forest.h"
#include "subnetworks/training/checkpoint.h"

namespace accrete {

// Lays trees out as a flat forest. A tree's nodes are added breadth first, from left to right.
class ForestBuilder {
 public:
  // What a node's 16 bits can reach.
  static constexpr int kMostLeaves = 65535;
  static constexpr int kMostInputs = 32767;

  explicit ForestBuilder(int leaf_width);

  void BeginTree(int first_output);
  // Values below the threshold go left.
  void AddSplit(int feature, float threshold, bool gaps_go_left, double cover);
  void AddLeaf(std::span<const float> values, double cover);

  // Between two trees.
  void Carry(Checkpoint& checkpoint);

  // The leaves' sum is multiplied by `factor`. InvalidArgument: the trees read too many features.
  absl::StatusOr<Forest> Finish(float factor) &&;

 private:
  void Add(kernels::Node node, double cover);

  v1::Forest trees_;
  std::vector<kernels::Node> nodes_;
  std::vector<uint16_t> covers_;
  std::vector<float> leaf_values_;
  size_t next_child_ = 0;
  absl::flat_hash_map<int, int> inputs_;                      // By feature.
  absl::flat_hash_map<std::vector<float>, uint32_t> leaves_;  // Equal leaves share their values.
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_FOREST_BUILDER_H_
