#include "ensemble/generators/sizing.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "proto/spec/resolve.h"

namespace accrete {
namespace {

// Each of these takes one notch if it can, and says whether it did.

bool Narrow(v1::NetRecipe& net, int narrowest) {
  if (net.hidden().empty() || net.hidden(0) <= narrowest) return false;
  // Widths go 256, 192, 128, 96 and so on.
  for (int& width : *net.mutable_hidden())
    width = std::has_single_bit(static_cast<unsigned>(width)) ? width * 3 / 4 : width * 2 / 3;
  return true;
}

bool Shorten(v1::NetRecipe& net, double fewest_epochs) {
  if (net.epochs() <= std::max(fewest_epochs, 1.0)) return false;
  net.set_epochs(net.epochs() * 7 / 8);
  return true;
}

bool Quicken(v1::BoostedTreesRecipe& trees, double highest_rate) {
  if (trees.learning_rate() >= highest_rate) return false;
  SetRate(trees, std::ceil(1150 * trees.learning_rate()) / 1000);
  return true;
}

bool Flatten(v1::BoostedTreesRecipe& trees, int least_depth) {
  if (trees.depth() <= least_depth) return false;
  trees.set_depth(trees.depth() - 1);
  return true;
}

bool Truncate(v1::BoostedTreesRecipe& trees, int fewest_rounds) {
  if (trees.rounds() <= fewest_rounds) return false;
  trees.set_rounds(trees.rounds() * 7 / 8);
  return true;
}

bool Thin(v1::ExtraTreesRecipe& forest, int fewest_trees) {
  if (forest.trees() <= fewest_trees) return false;
  forest.set_trees(forest.trees() * 7 / 8);
  return true;
}

bool Coarsen(v1::ExtraTreesRecipe& forest, double most_rows) {
  if (forest.min_split_rows() >= std::min(most_rows, 1e5)) return false;
  forest.set_min_split_rows(forest.min_split_rows() * 5 / 4 + 1);
  return true;
}

bool Simplify(v1::TreeFeatures& features, int fewest_bins, int fewest_derived) {
  if (features.bins() > fewest_bins) {
    // In one step, as a worker keeps the table in each count of bins that it is asked for.
    features.set_bins(fewest_bins);
    return true;
  }
  if (features.arithmetic() + features.crosses() <= fewest_derived) return false;
  features.set_arithmetic(features.arithmetic() / 2);
  features.set_crosses(features.crosses() / 2);
  return true;
}

bool Simplify(v1::NetRecipe& net) {
  if (net.arithmetic() == 0) return false;
  net.set_arithmetic(0);
  return true;
}

// Sample sizes are powers of two, as the worker keeps each one's text features.
bool Sample(v1::Builder& builder, const TableShape& shape, double fewest_rows) {
  const double rows = TrainingRows(builder, shape);
  if (rows < 2 * fewest_rows) return false;
  builder.set_max_rows(static_cast<int>(std::bit_floor(static_cast<size_t>(0.8 * rows))));
  return true;
}

bool Hasten(v1::Builder& builder, const TableShape& shape) {
  const double rows = TrainingRows(builder, shape);
  if (builder.has_net()) {
    v1::NetRecipe& net = *builder.mutable_net();
    return Shorten(net, std::max(500'000 / rows, 12.0)) || Narrow(net, 128) ||
           Shorten(net, std::clamp(150'000 / rows, 3.0, 30.0)) || Narrow(net, 64) ||
           Simplify(net) || Shorten(net, 40'000 / rows) || Sample(builder, shape, 16'000) ||
           Narrow(net, 32) || Shorten(net, 1) || Sample(builder, shape, 1000);
  }
  if (builder.has_extra_trees()) {
    v1::ExtraTreesRecipe& forest = *builder.mutable_extra_trees();
    return Sample(builder, shape, 64'000) || Thin(forest, 24) || Sample(builder, shape, 16'000) ||
           Simplify(*forest.mutable_features(), 255, 0) || Thin(forest, 8) ||
           Sample(builder, shape, 1000);
  }
  v1::BoostedTreesRecipe& trees = *builder.mutable_boosted_trees();
  v1::TreeFeatures& features = *trees.mutable_features();
  return Quicken(trees, 0.12) || Simplify(features, 255, 12) || Quicken(trees, 0.25) ||
         Sample(builder, shape, 64'000) || Flatten(trees, 4) || Simplify(features, 63, 0) ||
         Truncate(trees, 40) || Sample(builder, shape, 1000) || Truncate(trees, 10);
}

bool Lighten(v1::Builder& builder, const TableShape& shape) {
  if (builder.has_net()) {
    v1::NetRecipe& net = *builder.mutable_net();
    if (Narrow(net, 24) || Simplify(net)) return true;
    if (!net.has_periodic() && !net.ranks()) return Narrow(net, 4);
    net.clear_periodic();
    net.set_ranks(false);
    return true;
  }
  if (builder.has_extra_trees()) {
    v1::ExtraTreesRecipe& forest = *builder.mutable_extra_trees();
    return Thin(forest, 48) || Coarsen(forest, 6) || Thin(forest, 24) ||
           Coarsen(forest, shape.training_rows() / 16) ||
           Simplify(*forest.mutable_features(), 15, 0) || Thin(forest, 4);
  }
  v1::BoostedTreesRecipe& trees = *builder.mutable_boosted_trees();
  return Quicken(trees, 0.1) || Flatten(trees, 5) || Quicken(trees, 0.3) || Flatten(trees, 3) ||
         Simplify(*trees.mutable_features(), 15, 0) || Truncate(trees, 4);
}

}  // namespace

v1::Builder ShrinkToFit(v1::Builder builder, const Estimate& room, const Forecast& forecast,
                        const TableShape& shape) {
  for (bool changed = true; changed;) {
    const auto [seconds, bytes, latency] = forecast.AllFolds(builder);
    changed = ((bytes > room.bytes || latency > room.latency) && Lighten(builder, shape)) ||
              (seconds > room.seconds && Hasten(builder, shape));
  }
  builder.clear_complexity();
  return ResolveBuilder(builder);
}

int UsualPatience(const v1::NetRecipe& net) { return std::clamp(net.epochs() / 3, 8, 22); }

void SetRate(v1::BoostedTreesRecipe& trees, double rate) {
  trees.set_learning_rate(rate);
  trees.set_patience(static_cast<int>(2.5 / rate) + 8);
}

}  // namespace accrete
