#include "subnetworks/training/extra_trees.h"

#include <utility>

#include "base/status.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/heads/link.h"
#include "subnetworks/training/random_tree.h"
#include "subnetworks/training/tree_features.h"

namespace accrete {
namespace {

// The rest is for predicting the held-out rows.
constexpr double kTimeForGrowing = 0.88;

class ExtraTreesTrainer : public Trainer {
 public:
  ExtraTreesTrainer(const v1::ExtraTreesRecipe& recipe, const FoldInputs& inputs,
                    FeatureList features)
      : inputs_(inputs),
        dataset_(inputs.dataset()),
        features_(std::move(features)),
        wanted_(inputs.refit ? static_cast<int>(inputs.refit->kept())
                             : std::min(recipe.trees(), inputs.max_steps)),
        grower_(recipe, dataset_.head, features_.Gather(dataset_.table, inputs.training),
                dataset_.targets.Select(inputs.training), DeriveSeed(inputs.seed, "trees")),
        forest_(LogitWidth(dataset_.head)) {}

  absl::Status Advance(double time_used) override {
    grower_.Grow(forest_);
    done_ = ++trees_ >= wanted_ || time_used >= kTimeForGrowing;
    return absl::OkStatus();
  }

  bool done() const override { return done_; }

  void Carry(Checkpoint& checkpoint) override {
    grower_.Carry(checkpoint);
    forest_.Carry(checkpoint);
    checkpoint.Carry(trees_);
  }

  absl::StatusOr<TrainedFold> Finish() override {
    ASSIGN_OR_RETURN(Forest forest, std::move(forest_).Finish(1.0F / static_cast<float>(trees_)));
    v1::Link link;
    // As if one more tree had predicted the prior.
    if (!dataset_.head.classes().empty()) link.mutable_shares()->set_smoothing(1.0 / (trees_ + 1));
    if (inputs_.sampled_head)
      *link.mutable_shares()->mutable_class_shares() = inputs_.sampled_head->class_shares();
    Matrix<float> logits =
        ApplyLink(link, dataset_.head,
                  PredictForest(forest, features_.Gather(dataset_.table, inputs_.held_out),
                                LogitWidth(dataset_.head)));
    return TrainedFold{ForestModel(std::move(forest), features_, link, dataset_.head),
                       std::move(logits), grower_.visits(), MakeSteps(trees_, trees_)};
  }

 private:
  const FoldInputs inputs_;
  const Dataset& dataset_;
  const FeatureList features_;
  const int wanted_;
  RandomTreeGrower grower_;
  ForestBuilder forest_;
  int trees_ = 0;
  bool done_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Trainer>> StartExtraTrees(const v1::ExtraTreesRecipe& recipe,
                                                         const FoldInputs& inputs) {
  if (!IsPlain(inputs.dataset().head)) return BadInput("extra trees do not serve these heads");
  ASSIGN_OR_RETURN(FeatureList features,
                   FitTreeFeatures(recipe.features(), inputs, /*with_monotone=*/false));
  return std::make_unique<ExtraTreesTrainer>(recipe, inputs, std::move(features));
}

}  // namespace accrete
