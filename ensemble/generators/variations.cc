#include "ensemble/generators/variations.h"

#include <algorithm>
#include <cmath>

#include "proto/spec/resolve.h"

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
        std::clamp(Chance(random, still_improving ? 0.8 : 0.4) ? 2 * width : width / 2, 64, widest);
  const int depth =
      Chance(random, 0.4) ? Nudge(random, net.hidden_size(), 1, 4) : net.hidden_size();
  net.clear_hidden();
  net.mutable_hidden()->Resize(depth, width);
  if (Chance(random, 0.2)) {
    net.set_activation(net.activation() == v1::ActivationLayer::SILU ? v1::ActivationLayer::RELU
                                                                     : v1::ActivationLayer::SILU);
  }
  net.set_dropout(Jitter(random, net.dropout() * (still_improving ? 0.9 : 1.5), 0.6, 0.01, 0.6));
}

void VaryNet(v1::NetRecipe& net, double best_at, size_t rows, Random& random) {
  const bool still_improving = best_at > 0.6;
  if (!net.hidden().empty()) VaryShape(net, still_improving, rows, random);
  if (net.has_periodic() && Chance(random, 0.1)) {
    net.clear_periodic();
  } else if (net.has_periodic() || Chance(random, 0.4)) {
    net.mutable_periodic()->set_sigma(Jitter(random, net.periodic().sigma(), 1, 0.02, 10));
  }
  v1::OptimizerSpec& optimizer = *net.mutable_optimizer();
  optimizer.set_learning_rate(Jitter(random, optimizer.learning_rate(), 0.5, 5e-4, 0.05));
  optimizer.set_weight_decay(
      Jitter(random, optimizer.weight_decay() * (still_improving ? 1.2 : 3), 1, 1e-3, 3));
  const double stretch = still_improving ? 1.6 : std::max(0.5, 2 * best_at);
  net.set_epochs(static_cast<int>(Jitter(random, net.epochs() * stretch, 0.3, 4, 1000)));
}

void VaryTrees(v1::BoostedTreesRecipe& trees, Random& random) {
  trees.set_depth(Nudge(random, Nudge(random, trees.depth(), 1, 12), 1, 12));
  trees.set_learning_rate(Jitter(random, 0.8 * trees.learning_rate(), 0.3, 0.01, 0.3));
  trees.set_patience(static_cast<int>(3 / trees.learning_rate()) + 10);
  trees.set_rows_per_tree(Jitter(random, trees.rows_per_tree(), 0.2, 0.4, 1));
  trees.set_features_per_split(Jitter(random, trees.features_per_split(), 0.5, 0.05, 1));
  trees.set_l2(Jitter(random, trees.l2(), 1.2, 0.01, 100));
  trees.set_min_leaf_weight(Jitter(random, trees.min_leaf_weight(), 1.2, 0.01, 100));
  if (Chance(random, 0.3)) trees.set_max_one_hot(trees.max_one_hot() == 0 ? 16 : 0);
}

}  // namespace

v1::Builder Vary(const v1::SubnetworkReport& parent, size_t rows, Random& random) {
  v1::Builder builder = parent.builder();
  builder.clear_complexity();
  if (builder.has_net()) {
    VaryNet(*builder.mutable_net(), parent.best_at(), rows, random);
  } else {
    VaryTrees(*builder.mutable_boosted_trees(), random);
  }
  return ResolveBuilder(builder);
}

}  // namespace accrete
