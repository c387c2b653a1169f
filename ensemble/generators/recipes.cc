#include "ensemble/generators/recipes.h"

#include <algorithm>
#include <bit>
#include <string>

#include "ensemble/generators/sizing.h"

namespace accrete {
namespace {

// Effects often multiply where the label is never negative and spreads widely for its size.
bool SuitsLogLink(const TableShape& shape) {
  return shape.positive_label && shape.head.deviation() > 0.25 * shape.head.mean();
}

// Whether one-hot columns are worth their memory, which grows with the rows.
bool AffordsOneHot(const TableShape& shape) { return shape.rows() < 200'000; }

// A round of boosting grows a tree for each class, which makes it poor value where they are many.
bool HasManyClasses(const TableShape& shape) { return LogitWidth(shape.head) > 8; }

v1::Builder WithLogLink(v1::Builder builder) {
  builder.set_name("log_" + builder.name());
  builder.set_log_link(true);
  return builder;
}

struct NetDesign {
  std::string name;
  std::vector<int> hidden;
  v1::DenseLayer::Activation activation = v1::DenseLayer::RELU;
  bool ranks = false;
  double sigma = 0;  // 0 has no periodic features.
  int arithmetic = 0;
  double learning_rate = 0.01;
  double weight_decay = 0.2;  // On a small table.
  double examples = 400'000;  // About how many it sees in training.
};

v1::Builder MakeNet(const NetDesign& design, const TableShape& shape) {
  const double rows = shape.training_rows();
  v1::Builder builder;
  builder.set_name(design.name);
  v1::NetRecipe& net = *builder.mutable_net();
  net.mutable_hidden()->Assign(design.hidden.begin(), design.hidden.end());
  net.set_activation(design.activation);
  net.set_ranks(design.ranks);
  if (design.sigma > 0) net.mutable_periodic()->set_sigma(design.sigma);
  net.set_arithmetic(design.arithmetic);
  net.set_dropout(rows < 100'000 ? 0.12 : 0.03);
  if (!AffordsOneHot(shape)) net.set_max_one_hot(3);
  net.set_input_scale(3);
  net.set_averaging(0.2);
  net.set_batch_size(
      static_cast<int>(std::clamp<size_t>(std::bit_floor(shape.rows() / 24), 32, 256)));
  net.set_epochs(static_cast<int>(
      std::clamp(design.examples / rows, design.examples / 40'000, design.examples / 6000)));
  net.set_patience(UsualPatience(net));
  net.mutable_schedule()->set_warm_up(0.1);
  net.mutable_schedule()->set_final_factor(0.01);
  net.mutable_optimizer()->set_learning_rate(design.learning_rate * (rows < 100'000 ? 1 : 0.5));
  // Decay acts at every step, so longer epochs need less of it to forget at the same pace.
  const double steps = rows / net.batch_size();
  net.mutable_optimizer()->set_weight_decay(design.weight_decay * std::min(1.0, 32 / steps));
  return builder;
}

void ChooseFeatures(v1::TreeFeatures& features, int arithmetic, int crosses,
                    const TableShape& shape) {
  // On few rows, going through the bins is most of the work.
  features.set_bins(shape.rows() < 2000 ? 127 : 255);
  if (!AffordsOneHot(shape)) features.set_max_one_hot(0);
  features.set_arithmetic(AffordsOneHot(shape) ? arithmetic : arithmetic / 2);
  features.set_crosses(crosses);
}

struct TreesDesign {
  std::string name;
  int depth = 0;
  double rate = 0.05;
  double rows_per_tree = 0.8;
  double features_per_split = 0.35;
  int arithmetic = 0;
  int crosses = 0;
};

v1::Builder MakeTrees(const TreesDesign& design, const TableShape& shape) {
  v1::Builder builder;
  builder.set_name(design.name);
  v1::BoostedTreesRecipe& trees = *builder.mutable_boosted_trees();
  trees.set_depth(design.depth);
  SetRate(trees, design.rate * (HasManyClasses(shape) ? 4 : 1));
  trees.set_rows_per_tree(design.rows_per_tree);
  trees.set_features_per_split(design.features_per_split);
  trees.set_l2(4);
  // A tiny table could otherwise make no split at all.
  trees.set_min_leaf_weight(std::min(0.3, shape.training_rows() / 100));
  ChooseFeatures(*trees.mutable_features(), design.arithmetic, design.crosses, shape);
  return builder;
}

}  // namespace

std::vector<Recipe> NetRecipes(const TableShape& shape) {
  constexpr auto kSilu = v1::DenseLayer::SILU;
  const v1::Builder deep = MakeNet({.name = "deep_net",
                                    .hidden = {128, 128, 128},
                                    .activation = kSilu,
                                    .sigma = 0.15,
                                    .arithmetic = 12,
                                    .weight_decay = 0.1},
                                   shape);
  std::vector<Recipe> recipes = {
      {MakeNet({.name = "linear", .examples = 150'000}, shape), Recipe::kFirst, 0.015},
      {MakeNet({.name = "net", .hidden = {256}, .ranks = true, .sigma = 0.2, .examples = 250'000},
               shape),
       Recipe::kEarly, 0.08},
      {deep, Recipe::kSecond, 0.25},
      {MakeNet({.name = "wide_net",
                .hidden = {256, 256, 256},
                .ranks = true,
                .sigma = 1.2,
                .learning_rate = 0.006},
               shape)},
      {MakeNet({.name = "decayed_net",
                .hidden = {128, 128},
                .ranks = true,
                .sigma = 0.2,
                .arithmetic = 16,
                .weight_decay = 1.5},
               shape)},
      {MakeNet({.name = "plain_net",
                .hidden = {256, 256},
                .activation = kSilu,
                .learning_rate = 0.006,
                .examples = 600'000},
               shape)}};
  if (SuitsLogLink(shape)) recipes.insert(recipes.begin() + 3, {WithLogLink(deep)});
  return recipes;
}

std::vector<Recipe> BoostedTreesRecipes(const TableShape& shape) {
  // It is the rare events that a leaf runs short of, however many other rows there are.
  const bool has_few = shape.rows() < 5000 || shape.split.has_rare_events();
  const int depth = has_few ? 5 : shape.rows() < 100'000 ? 6 : 8;
  std::vector<Recipe> recipes = {
      {MakeTrees({.name = "trees", .depth = depth, .rate = 0.06, .arithmetic = 24}, shape),
       Recipe::kSecond, HasManyClasses(shape) ? 0.08 : 0.3},
      {MakeTrees({.name = "shallow_trees",
                  .depth = depth / 2 + 1,
                  .rate = 0.07,
                  .rows_per_tree = shape.rows() < 5000 ? 0.6 : 0.95,
                  .features_per_split = 0.5},
                 shape)},
      {MakeTrees({.name = "deep_trees",
                  .depth = depth + 2,
                  .features_per_split = 0.25,
                  .arithmetic = 40,
                  .crosses = 8},
                 shape)}};
  // Shallow trees can afford to tell single values apart.
  if (shape.rows() >= 5000 && AffordsOneHot(shape))
    recipes[1].builder.mutable_boosted_trees()->mutable_features()->set_bins(1023);
  if (SuitsLogLink(shape)) recipes.insert(recipes.begin() + 1, {WithLogLink(recipes[0].builder)});
  return recipes;
}

std::vector<Recipe> ExtraTreesRecipes(const TableShape& shape) {
  v1::Builder builder;
  builder.set_name("extra_trees");
  v1::ExtraTreesRecipe& forest = *builder.mutable_extra_trees();
  forest.set_trees(shape.rows() < 5000 ? 96 : 48);
  forest.set_min_split_rows(shape.head.classes().empty() ? 5 : 3);
  forest.set_features_per_split(0.4);
  ChooseFeatures(*forest.mutable_features(), 24, 0, shape);
  return {{builder, Recipe::kSecond, 0.06}};
}

}  // namespace accrete
