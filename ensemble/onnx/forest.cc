#include "ensemble/onnx/forest.h"

#include <bit>
#include <cmath>
#include <utility>

#include "subnetworks/backends/kernels.h"

namespace accrete::to_onnx {
namespace {

using kernels::Node;

// The parallel lists of a TreeEnsembleRegressor.
class Lists {
 public:
  void AddNode(int tree, int64_t place, const Node& node) {
    const bool is_leaf = node.jump == 0;
    trees_.push_back(tree);
    places_.push_back(place);
    modes_.emplace_back(is_leaf ? "LEAF" : "BRANCH_LT");
    inputs_.push_back(is_leaf ? 0 : (node.slot - 1) / 2);
    thresholds_.push_back(is_leaf ? 0 : node.value);
    lefts_.push_back(is_leaf ? 0 : place + node.jump);
    rights_.push_back(is_leaf ? 0 : place + node.jump + 1);
    gaps_go_left_.push_back(!is_leaf && node.slot % 2 == 0 && node.value > -HUGE_VALF ? 1 : 0);
  }

  // To the last node.
  void AddValue(int64_t output, float value) {
    value_trees_.push_back(trees_.back());
    value_places_.push_back(places_.back());
    value_outputs_.push_back(output);
    values_.push_back(value);
  }

  Attributes Finish(int outputs) && {
    Attributes attributes = {{"n_targets", outputs}};
    attributes["nodes_treeids"] = std::move(trees_);
    attributes["nodes_nodeids"] = std::move(places_);
    attributes["nodes_modes"] = std::move(modes_);
    attributes["nodes_featureids"] = std::move(inputs_);
    attributes["nodes_values"] = std::move(thresholds_);
    attributes["nodes_truenodeids"] = std::move(lefts_);
    attributes["nodes_falsenodeids"] = std::move(rights_);
    attributes["nodes_missing_value_tracks_true"] = std::move(gaps_go_left_);
    attributes["target_treeids"] = std::move(value_trees_);
    attributes["target_nodeids"] = std::move(value_places_);
    attributes["target_ids"] = std::move(value_outputs_);
    attributes["target_weights"] = std::move(values_);
    return attributes;
  }

 private:
  Integers trees_, places_, inputs_, lefts_, rights_, gaps_go_left_;
  Strings modes_;
  Floats thresholds_;
  Integers value_trees_, value_places_, value_outputs_;
  Floats values_;
};

void AddLeaf(const Forest& forest, int tree, const Node& leaf, Lists& lists) {
  const size_t width = forest.trees.leaf_width();
  const std::span<const float> values =
      width == 1
          ? std::span(&leaf.value, 1)
          : forest.leaf_values.As<float>().subspan(std::bit_cast<uint32_t>(leaf.value), width);
  // Of many classes, a leaf has few.
  for (int64_t k = 0; k < std::ssize(values); ++k) {
    if (k == 0 || values[k] != 0) lists.AddValue(forest.trees.first_outputs(tree) + k, values[k]);
  }
}

}  // namespace

Tensor AddForest(const Forest& forest, const Tensor& features, std::span<const int> places,
                 int outputs) {
  Lists lists;
  const Node* node = forest.nodes.As<Node>().data();
  for (int tree = 0; tree < forest.trees.sizes_size(); ++tree) {
    for (int64_t place = 0; place < forest.trees.sizes(tree); ++place, ++node) {
      lists.AddNode(tree, place, *node);
      if (node->jump == 0) AddLeaf(forest, tree, *node, lists);
    }
  }
  // The operator needs a tree and an input, even where there is nothing to learn.
  if (forest.trees.sizes().empty()) {
    lists.AddNode(0, 0, Node());
    lists.AddValue(0, 0);
  }
  Integers inputs;
  for (const int input : forest.trees.inputs()) inputs.push_back(places[input]);
  if (inputs.empty()) inputs.push_back(0);
  return features.Columns(inputs).Op("TreeEnsembleRegressor", {},
                                     std::move(lists).Finish(outputs)) *
         features.graph->Constant(Floats{forest.trees.factor()});
}

}  // namespace accrete::to_onnx
