#include "ensemble/generators/recipes.h"

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "proto/spec/resolve.h"

namespace accrete::recipes {
namespace {

// `examples` is about how many it sees in training, whatever the table's size.
v1::Builder Perceptron(const std::string& name, const std::vector<int>& hidden, double examples,
                       const TableShape& shape) {
  v1::Builder builder;
  builder.set_name(name);
  v1::NetRecipe& net = *builder.mutable_net();
  net.mutable_hidden()->Assign(hidden.begin(), hidden.end());
  net.set_dropout(0.1);
  net.set_input_scale(true);
  net.mutable_optimizer()->set_weight_decay(0.02);
  net.set_batch_size(
      static_cast<int>(std::clamp<size_t>(std::bit_floor(shape.rows() / 32), 32, 256)));
  net.set_epochs(
      static_cast<int>(std::clamp(examples / shape.training_rows(), 4.0, examples / 4000)));
  return builder;
}

v1::Builder Trees(const std::string& name, int depth, double learning_rate,
                  const TableShape& shape) {
  v1::Builder builder;
  builder.set_name(name);
  v1::BoostedTreesRecipe& trees = *builder.mutable_boosted_trees();
  trees.set_depth(depth);
  // A round grows a tree for each class, so many classes can afford fewer rounds.
  const int haste = shape.head.classes_size() > 8 ? 3 : 1;
  trees.set_learning_rate(haste * learning_rate);
  trees.set_patience(trees.patience() / haste);
  // A tiny table could otherwise make no split at all.
  trees.set_min_leaf_weight(std::min(1.0, shape.training_rows() / 100));
  return builder;
}

}  // namespace

v1::Builder Linear(const TableShape& shape) {
  v1::Builder builder = Perceptron("linear", {}, 200'000, shape);
  builder.mutable_net()->mutable_optimizer()->set_learning_rate(0.01);
  return ResolveBuilder(builder);
}

v1::Builder Net(const TableShape& shape) {
  return ResolveBuilder(Perceptron("net", {128, 128}, 400'000, shape));
}

v1::Builder PeriodicNet(const TableShape& shape) {
  v1::Builder builder = Perceptron("periodic_net", {128, 128, 128}, 400'000, shape);
  builder.mutable_net()->mutable_periodic();
  return ResolveBuilder(builder);
}

v1::Builder WideNet(const TableShape& shape) {
  v1::Builder builder = Perceptron("wide_net", {256, 256, 256}, 600'000, shape);
  builder.mutable_net()->set_dropout(0.2);
  builder.mutable_net()->mutable_periodic()->set_sigma(0.2);
  builder.mutable_net()->mutable_optimizer()->set_learning_rate(0.004);
  builder.mutable_net()->mutable_optimizer()->set_weight_decay(0.1);
  return ResolveBuilder(builder);
}

v1::Builder MediumTrees(const TableShape& shape) {
  v1::Builder builder = Trees("trees", 6, 0.05, shape);
  builder.mutable_boosted_trees()->set_features_per_split(0.5);
  return ResolveBuilder(builder);
}

v1::Builder ShallowTrees(const TableShape& shape) {
  v1::Builder builder = Trees("shallow_trees", 3, 0.08, shape);
  builder.mutable_boosted_trees()->set_features_per_split(0.5);
  builder.mutable_boosted_trees()->set_bins(1023);
  return ResolveBuilder(builder);
}

v1::Builder DeepTrees(const TableShape& shape) {
  v1::Builder builder = Trees("deep_trees", 10, 0.04, shape);
  builder.mutable_boosted_trees()->set_features_per_split(0.3);
  builder.mutable_boosted_trees()->set_l2(3);
  return ResolveBuilder(builder);
}

}  // namespace accrete::recipes
