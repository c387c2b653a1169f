#include "ensemble/generators/variations.h"

#include <algorithm>
#include <cmath>

#include "ensemble/generators/sizing.h"

namespace accrete {
namespace {

// Moves `value` by a log-normal factor, within bounds, and keeps two digits for readable reports.
double Jitter(Random& random, double value, double sigma, double low, double high) {
  const double moved =
      std::clamp(std::max(value, low) * std::exp(sigma * random.Normal()), low, high);
  const double scale = std::pow(10, 1 - std::floor(std::log10(moved)));
  return std::round(moved * scale) / scale;
}

bool Chance(Random& random, double probability) { return random.Uniform() < probability; }

int Nudge(Random& random, int value, int low, int high) {
  return std::clamp(value + static_cast<int>(random.Below(3)) - 1, low, high);
}

void VaryShape(v1::NetRecipe& net, bool still_improving, size_t rows, Random& random) {
  int width = net.hidden(0);
  // A small table gains nothing from a wide net but a large file.
  const int widest = rows < 5000 ? 256 : 512;
  if (Chance(random, 0.3))
    width =
        std::clamp(Chance(random, still_improving ? 0.8 : 0.3) ? 2 * width : width / 2, 64, widest);
  const int depth =
      Chance(random, 0.4) ? Nudge(random, net.hidden_size(), 1, 4) : net.hidden_size();
  net.clear_hidden();
  net.mutable_hidden()->Resize(depth, width);
  if (Chance(random, 0.25)) {
    net.set_activation(net.activation() == v1::DenseLayer::SILU ? v1::DenseLayer::RELU
                                                                : v1::DenseLayer::SILU);
  }
  net.set_dropout(Jitter(random, net.dropout() * (still_improving ? 0.85 : 1.15), 0.5, 0.01, 0.5));
}

void VaryInputs(v1::NetRecipe& net, const v1::NetRecipe& donor, Random& random) {
  if (Chance(random, 0.3)) net.set_ranks(!net.ranks());
  if (Chance(random, 0.3)) net.set_arithmetic(donor.arithmetic());
  if (Chance(random, 0.15)) net.set_max_one_hot(net.max_one_hot() > 3 ? 3 : donor.max_one_hot());
  net.set_input_scale(Jitter(random, net.input_scale(), 0.5, 0.5, 12));
  if (net.has_periodic() && Chance(random, 0.1)) {
    net.clear_periodic();
  } else if (net.has_periodic() || Chance(random, 0.25)) {
    v1::PeriodicSpec& periodic = *net.mutable_periodic();
    periodic.set_sigma(Jitter(random, periodic.sigma(), 0.9, 0.03, 10));
    periodic.set_frequencies(periodic.sigma() > 1 ? 16 : 8);
  }
}

void VaryNet(v1::NetRecipe& net, const v1::NetRecipe& donor, double best_at, size_t rows,
             Random& random) {
  const bool still_improving = best_at > 0.55;
  // Linear models are so cheap that they would otherwise crowd the search, and fit its noise.
  if (net.hidden().empty() && Chance(random, 0.75)) {
    *net.mutable_hidden() = donor.hidden();
    net.set_epochs(std::max(net.epochs(), donor.epochs()));
  }
  if (!net.hidden().empty()) VaryShape(net, still_improving, rows, random);
  VaryInputs(net, donor, random);
  v1::OptimizerSpec& optimizer = *net.mutable_optimizer();
  optimizer.set_learning_rate(Jitter(random, optimizer.learning_rate(), 0.4, 1e-3, 0.03));
  optimizer.set_weight_decay(
      Jitter(random, optimizer.weight_decay() * (still_improving ? 1 : 2), 0.8, 1e-3, 5));
  const double stretch = still_improving ? 1.7 : std::clamp(4 * best_at, 0.7, 1.2);
  net.set_epochs(static_cast<int>(Jitter(random, net.epochs() * stretch + 1, 0.25, 4, 2000)));
  // A net that improves to the end often pauses while its rate is high.
  net.set_patience(still_improving ? 0 : UsualPatience(net));
}

void VaryFeatures(v1::TreeFeatures& features, const v1::TreeFeatures& donor, Random& random) {
  if (Chance(random, 0.25)) {
    features = donor;
  } else if (features.arithmetic() > 0) {
    features.set_arithmetic(static_cast<int>(Jitter(random, features.arithmetic(), 0.5, 4, 64)));
  }
  if (Chance(random, 0.2))
    features.set_max_one_hot(features.max_one_hot() == 0 ? donor.max_one_hot() : 0);
}

void VaryTrees(v1::BoostedTreesRecipe& trees, const v1::BoostedTreesRecipe& donor, Random& random) {
  trees.set_depth(Nudge(random, Nudge(random, trees.depth(), 1, 12), 1, 12));
  SetRate(trees, Jitter(random, 0.75 * trees.learning_rate(), 0.25, 0.01, 0.3));
  trees.clear_rounds();
  trees.set_rows_per_tree(Jitter(random, trees.rows_per_tree(), 0.2, 0.4, 1));
  trees.set_features_per_split(Jitter(random, trees.features_per_split(), 0.5, 0.05, 1));
  trees.set_l2(Jitter(random, trees.l2(), 1, 0.01, 100));
  trees.set_min_leaf_weight(Jitter(random, trees.min_leaf_weight(), 1.4, 0.01, 100));
  VaryFeatures(*trees.mutable_features(), donor.features(), random);
}

void VaryForest(v1::ExtraTreesRecipe& forest, const v1::ExtraTreesRecipe& donor, Random& random) {
  forest.set_trees(static_cast<int>(Jitter(random, 1.5 * forest.trees(), 0.2, 16, 300)));
  forest.set_features_per_split(Jitter(random, forest.features_per_split(), 0.6, 0.05, 1));
  forest.set_min_split_rows(
      static_cast<int>(Jitter(random, forest.min_split_rows(), 0.6, 2, 1000)));
  VaryFeatures(*forest.mutable_features(), donor.features(), random);
  if (Chance(random, 0.25)) forest.mutable_features()->set_arithmetic(0);
}

}  // namespace

v1::Builder Vary(const v1::SubnetworkReport& parent, const v1::Builder& donor,
                 const TableShape& shape, Random& random) {
  v1::Builder builder = parent.builder();
  builder.clear_max_rows();
  // With rare events the recipes start from a sample, which grows as far as that pays.
  if (donor.has_max_rows()) {
    const double rows =
        std::max(parent.builder().max_rows(), donor.max_rows()) * (Chance(random, 0.5) ? 2.0 : 1.0);
    if (rows < shape.training_rows()) builder.set_max_rows(static_cast<int>(rows));
  }
  if (Chance(random, 0.2)) builder.set_log_link(donor.log_link());
  if (builder.has_net()) {
    VaryNet(*builder.mutable_net(), donor.net(), parent.best_at(), shape.rows(), random);
  } else if (builder.has_boosted_trees()) {
    VaryTrees(*builder.mutable_boosted_trees(), donor.boosted_trees(), random);
  } else {
    VaryForest(*builder.mutable_extra_trees(), donor.extra_trees(), random);
  }
  return builder;
}

}  // namespace accrete
