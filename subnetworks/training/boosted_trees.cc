#include "subnetworks/training/boosted_trees.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/random.h"
#include "base/status.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/heads/link.h"
#include "subnetworks/training/boosting_task.h"
#include "subnetworks/training/held_out_judge.h"
#include "subnetworks/training/tree_features.h"
#include "table/fields.h"

namespace accrete {
namespace {

// A check must lower the loss by this share to renew the patience. On a table with no noise the
// loss would otherwise creep down for thousands of rounds.
constexpr double kLeastGain = 1e-4;
// A check costs a quarter of a round, so slow rounds are checked in groups whose rates add to this.
constexpr double kRatePerCheck = 0.2;
// Converting the trees takes a share of the time that growing them did.
constexpr double kTimeForGrowing = 0.88;
// A stretch of rounds, after which a checkpoint can be made, takes a second or two.
constexpr double kVisitsPerStretch = 4e9;

int32_t BoosterSeed(uint64_t seed) {
  return static_cast<int32_t>(seed % std::numeric_limits<int32_t>::max());
}

Booster::Options BoosterOptions(const v1::BoostedTreesRecipe& recipe, uint64_t seed) {
  return {
      {"max_depth", absl::StrCat(recipe.depth())},
      {"eta", absl::StrCat(recipe.learning_rate())},
      {"subsample", absl::StrCat(recipe.rows_per_tree())},
      {"colsample_bytree", absl::StrCat(recipe.features_per_tree())},
      {"colsample_bynode", absl::StrCat(recipe.features_per_split())},
      {"lambda", absl::StrCat(recipe.l2())},
      {"min_child_weight", absl::StrCat(recipe.min_leaf_weight())},
      {"seed", absl::StrCat(BoosterSeed(seed))},
  };
}

// The monotone fields are the first features.
void Constrain(const v1::Schema& schema, int features, Booster::Options& options) {
  std::vector<int> signs;
  for (const MonotoneField& monotone : MonotoneFields(schema)) signs.push_back(monotone.sign);
  if (signs.empty()) return;
  signs.resize(features);
  options.emplace_back("monotone_constraints", absl::StrCat("(", absl::StrJoin(signs, ","), ")"));
}

class BoostedTreesTrainer : public Trainer {
 public:
  BoostedTreesTrainer(const v1::BoostedTreesRecipe& recipe, v1::Link link, const FoldInputs& inputs,
                      FeatureList features, Booster booster)
      : recipe_(recipe),
        link_(std::move(link)),
        inputs_(inputs),
        features_(std::move(features)),
        rounds_per_check_(std::clamp(static_cast<int>(kRatePerCheck / recipe.learning_rate()), 1,
                                     recipe.patience())),
        // Each level of each tree visits every cell.
        visits_per_round_(static_cast<double>(inputs.training.size()) * features_.width() *
                          recipe.depth() * LogitWidth(inputs.dataset().head)),
        rounds_per_stretch_(
            static_cast<int>(std::clamp(kVisitsPerStretch / visits_per_round_, 4.0, 512.0))),
        judge_(inputs.dataset().head, inputs.HeldOutTargets()),
        booster_(std::move(booster)) {}

  absl::Status Advance(double time_used) override {
    RETURN_IF_ERROR(booster_.AddRound());
    RETURN_IF_ERROR(JudgeRound(time_used));
    if (done_ || booster_.rounds() % rounds_per_stretch_ != 0) return absl::OkStatus();
    return booster_.EndStretch(BoosterSeed(DeriveSeed(inputs_.seed, booster_.rounds())));
  }

  bool done() const override { return done_; }

  void Carry(Checkpoint& checkpoint) override {
    booster_.Carry(checkpoint);
    judge_.Carry(checkpoint);
    checkpoint.Carry(best_loss_, best_rounds_);
  }

  bool can_save() const override { return booster_.is_between_stretches(); }

  absl::StatusOr<TrainedFold> Finish() override {
    if (best_rounds_ == 0)
      return BadInput("boosting diverged; lower the learning_rate or raise l2");
    ASSIGN_OR_RETURN(Forest forest, booster_.ToForest(best_rounds_));
    return TrainedFold{ForestModel(std::move(forest), features_, link_, inputs_.dataset().head),
                       judge_.fair_logits(), visits_per_round_ * booster_.rounds(),
                       MakeSteps(booster_.rounds(), best_rounds_)};
  }

 private:
  absl::Status JudgeRound(double time_used) {
    const int rounds = booster_.rounds();
    if (inputs_.refit) {
      best_rounds_ = rounds;
      done_ = std::cmp_greater_equal(rounds, inputs_.refit->kept());
      return absl::OkStatus();
    }
    done_ = time_used >= kTimeForGrowing || rounds >= std::min(recipe_.rounds(), inputs_.max_steps);
    if (!done_ && rounds % rounds_per_check_ != 0) return absl::OkStatus();
    ASSIGN_OR_RETURN(Matrix<float> outputs, booster_.WatchedOutputs());
    const double loss = judge_.Score(ApplyLink(link_, inputs_.dataset().head, std::move(outputs)));
    if (inputs_.journal != nullptr) inputs_.journal->NoteCheck(rounds, loss);
    if (loss < best_loss_ * (1 - kLeastGain)) {
      best_loss_ = loss;
      best_rounds_ = rounds;
    }
    done_ |= rounds - best_rounds_ >= recipe_.patience();
    return absl::OkStatus();
  }

  const v1::BoostedTreesRecipe recipe_;
  const v1::Link link_;
  const FoldInputs inputs_;
  const FeatureList features_;
  const int rounds_per_check_;
  const double visits_per_round_;
  const int rounds_per_stretch_;
  HeldOutJudge judge_;
  Booster booster_;
  bool done_ = false;

  double best_loss_ = std::numeric_limits<double>::infinity();
  int best_rounds_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Trainer>> StartBoostedTrees(const v1::BoostedTreesRecipe& recipe,
                                                           const v1::Link& link,
                                                           const FoldInputs& inputs) {
  ASSIGN_OR_RETURN(FeatureList features,
                   FitTreeFeatures(recipe.features(), inputs, /*with_monotone=*/true));
  Booster::Options options = BoosterOptions(recipe, DeriveSeed(inputs.seed, "trees"));
  Constrain(inputs.dataset().schema, features.width(), options);
  ASSIGN_OR_RETURN(Booster booster,
                   StartBooster({inputs.dataset(), inputs.training_head(), features,
                                 inputs.training, inputs.held_out, recipe.features().bins(), link},
                                std::move(options)));
  return std::make_unique<BoostedTreesTrainer>(recipe, link, inputs, std::move(features),
                                               std::move(booster));
}

}  // namespace accrete
