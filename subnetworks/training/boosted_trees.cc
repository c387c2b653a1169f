#include "subnetworks/training/boosted_trees.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "base/random.h"
#include "base/status.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/training/booster.h"
#include "subnetworks/training/held_out_judge.h"
#include "table/encode/encoder.h"
#include "table/encode/tree_inputs.h"

namespace accrete {
namespace {

// A round must lower the loss by this share to renew the patience. On a table with no noise the
// loss would otherwise creep down for thousands of rounds.
constexpr double kLeastGain = 1e-4;

Booster::Options BoosterOptions(const v1::BoostedTreesRecipe& recipe, const v1::Head& head,
                                uint64_t seed) {
  Booster::Options options = {
      {"tree_method", "hist"},
      {"max_bin", absl::StrCat(recipe.bins() + 1)},
      {"max_depth", absl::StrCat(recipe.depth())},
      {"eta", absl::StrCat(recipe.learning_rate())},
      {"subsample", absl::StrCat(recipe.rows_per_tree())},
      {"colsample_bytree", absl::StrCat(recipe.features_per_tree())},
      {"colsample_bynode", absl::StrCat(recipe.features_per_split())},
      {"lambda", absl::StrCat(recipe.l2())},
      {"min_child_weight", absl::StrCat(recipe.min_leaf_weight())},
      {"seed", absl::StrCat(seed % std::numeric_limits<int32_t>::max())},
  };
  if (head.kind() == v1::Head::MULTICLASS) {
    options.emplace_back("objective", "multi:softprob");
    options.emplace_back("num_class", absl::StrCat(head.classes_size()));
  } else {
    options.emplace_back("objective",
                         head.kind() == v1::Head::BINARY ? "binary:logistic" : "reg:squarederror");
  }
  return options;
}

// One for each row and feature at each level of each tree.
double HistogramUpdatesPerRound(const v1::BoostedTreesRecipe& recipe, double rows, double features,
                                int width) {
  return width * recipe.depth() * rows * recipe.rows_per_tree() * features;
}

class BoostedTreesTrainer : public Trainer {
 public:
  BoostedTreesTrainer(const v1::BoostedTreesRecipe& recipe, const FoldInputs& inputs,
                      v1::Encoder encoder, Booster booster)
      : recipe_(recipe),
        head_name_(inputs.dataset.head.name()),
        judge_(inputs.dataset.head, inputs.dataset.targets.Select(inputs.held_out)),
        updates_per_round_(
            HistogramUpdatesPerRound(recipe, static_cast<double>(inputs.training.size()),
                                     EncodedWidth(encoder), LogitWidth(inputs.dataset.head))),
        encoder_(std::move(encoder)),
        booster_(std::move(booster)) {}

  absl::Status Advance(double time_used) override {
    RETURN_IF_ERROR(booster_.AddRound());
    ASSIGN_OR_RETURN(const Matrix<float> logits, booster_.HeldOutLogits());
    const double loss = judge_.Score(logits);
    if (loss < best_loss_ * (1 - kLeastGain)) {
      best_loss_ = loss;
      best_rounds_ = booster_.rounds();
    }
    // Converting the trees takes a share of the time that growing them did.
    constexpr double kTimeForGrowing = 0.85;
    done_ = time_used >= kTimeForGrowing || booster_.rounds() >= recipe_.rounds() ||
            booster_.rounds() - best_rounds_ >= recipe_.patience();
    return absl::OkStatus();
  }

  bool done() const override { return done_; }

  absl::StatusOr<TrainedFold> Finish() override {
    if (best_rounds_ == 0)
      return BadInput("boosting diverged; lower the learning_rate or raise l2");
    v1::FoldModel model;
    *model.mutable_encoder() = std::move(encoder_);
    ASSIGN_OR_RETURN(*model.mutable_forest(), booster_.ToForest(best_rounds_));
    model.mutable_forest()->set_head(head_name_);
    const double rounds = booster_.rounds();
    return TrainedFold{std::move(model), judge_.fair_logits(), updates_per_round_ * rounds,
                       best_rounds_ / rounds};
  }

 private:
  const v1::BoostedTreesRecipe recipe_;
  const std::string head_name_;
  HeldOutJudge judge_;
  const double updates_per_round_;
  v1::Encoder encoder_;
  Booster booster_;
  bool done_ = false;

  double best_loss_ = std::numeric_limits<double>::infinity();
  int best_rounds_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Trainer>> StartBoostedTrees(const v1::BoostedTreesRecipe& recipe,
                                                           const FoldInputs& inputs) {
  const Dataset& dataset = inputs.dataset;
  TreeInputs tree_inputs =
      FitTreeInputs(dataset, inputs.training,
                    {recipe.bins(), recipe.max_one_hot(), DeriveSeed(inputs.seed, "encodings")});
  std::vector<float> labels;
  std::vector<float> weights;
  for (const Row row : inputs.training) {
    const double label = dataset.targets.labels[row];
    const bool is_number = dataset.head.kind() == v1::Head::REGRESSION;
    labels.push_back(static_cast<float>(
        is_number ? (label - dataset.head.mean()) / dataset.head.deviation() : label));
    weights.push_back(static_cast<float>(dataset.targets.weights[row]));
  }
  ASSIGN_OR_RETURN(
      Booster booster,
      Booster::Create(
          {tree_inputs.training, labels, weights,
           Encode(tree_inputs.encoder, dataset.table, inputs.held_out), PriorLogits(dataset.head)},
          BoosterOptions(recipe, dataset.head, DeriveSeed(inputs.seed, "trees"))));
  return std::make_unique<BoostedTreesTrainer>(recipe, inputs, std::move(tree_inputs.encoder),
                                               std::move(booster));
}

double EstimateBoostedTreesSeconds(const v1::BoostedTreesRecipe& recipe, const TableShape& shape) {
  constexpr double kSecondsPerRow = 7e-8;
  constexpr double kSecondsPerUpdate = 5e-10;
  constexpr double kSecondsPerFeatureAndNode = 2e-7;
  double features = 0;
  for (const Field& field : FieldsOf(shape.schema)) {
    features += TreeFeatureCount(field, shape.head, recipe.max_one_hot());
  }
  const double rows = shape.training_rows();
  const int width = LogitWidth(shape.head);
  const double nodes = std::min(std::exp2(recipe.depth()), std::sqrt(rows));
  // Early stopping usually comes once the rates add up to about this.
  constexpr double kTotalRate = 25;
  const double rounds =
      std::min<double>(recipe.rounds(), kTotalRate / recipe.learning_rate() + recipe.patience());
  return rounds * (width * (kSecondsPerRow * rows + kSecondsPerFeatureAndNode * nodes * features) +
                   kSecondsPerUpdate * HistogramUpdatesPerRound(recipe, rows, features, width));
}

}  // namespace accrete
