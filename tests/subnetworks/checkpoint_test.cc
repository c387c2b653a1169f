#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

class CheckpointTest : public testing::TestWithParam<std::pair<v1::Head::Kind, const char*>> {
 protected:
  std::unique_ptr<Trainer> Start(const v1::Builder& builder) {
    return Must(StartTraining(builder, {store_, training_, held_out_, 7}));
  }

  static Blob Save(Trainer& trainer) {
    Checkpoint checkpoint;
    trainer.Carry(checkpoint);
    return checkpoint.Pack();
  }

  static bool Restore(const Blob& saved, Trainer& trainer) {
    Checkpoint checkpoint(saved);
    trainer.Carry(checkpoint);
    return checkpoint.IsRestored();
  }

  const Dataset dataset_ = DatasetOf(SampleCsv(GetParam().first, 400));
  const v1::Builder builder_ = Recipe(GetParam().second);
  const std::vector<Row> held_out_ = LastQuarter(dataset_);
  const std::vector<Row> training_ = RowRange(0, held_out_.front());
  FeatureStore store_{dataset_};
};

TEST_P(CheckpointTest, EndsWithTheSameBytesWhenEveryChanceToMoveIsTaken) {
  auto trainer = Start(builder_);
  int moves = 0;
  for (Must(trainer->Advance(0)); !trainer->done(); Must(trainer->Advance(0))) {
    if (!trainer->can_save()) continue;
    const Blob saved = Save(*trainer);
    trainer = Start(builder_);
    ASSERT_TRUE(Restore(saved, *trainer));
    ++moves;
  }
  EXPECT_GE(moves, 2);
  const TrainedFold moved = Must(trainer->Finish());
  const TrainedFold undisturbed = TrainOn(dataset_, builder_);
  EXPECT_EQ(Hash(PackFoldModel(moved.model).bytes()),
            Hash(PackFoldModel(undisturbed.model).bytes()));
  EXPECT_TRUE(
      std::ranges::equal(moved.held_out_logits.values(), undisturbed.held_out_logits.values()));
  EXPECT_EQ(moved.operations, undisturbed.operations);
  EXPECT_EQ(moved.steps.DebugString(), undisturbed.steps.DebugString());
  EXPECT_LT(RelativeLoss(dataset_, moved), 0.95);
}

TEST_P(CheckpointTest, DoesNotFitAnotherTrainerOrWhenCutShort) {
  const Blob saved = Save(*Start(builder_));
  EXPECT_FALSE(Restore(saved, *Start(Recipe("net: {hidden: [3]}"))));
  EXPECT_FALSE(Restore(saved.Slice(0, saved.size() - 16), *Start(builder_)));
  EXPECT_FALSE(Restore(Blob(), *Start(builder_)));
}

constexpr const char* kNet = "net: {hidden: [16], dropout: 0.1, averaging: 0.2, batch_size: 32}";
constexpr const char* kExtraTrees = "extra_trees: {trees: 12}";
constexpr const char* kBoostedTrees =
    "boosted_trees: {depth: 2, learning_rate: 0.003, rounds: 1100, patience: 2000, "
    "features_per_tree: 0.7, features_per_split: 0.7}";

INSTANTIATE_TEST_SUITE_P(Families, CheckpointTest,
                         testing::Values(std::pair(v1::Head::BINARY, kNet),
                                         std::pair(v1::Head::REGRESSION, kExtraTrees),
                                         std::pair(v1::Head::MULTICLASS, kExtraTrees),
                                         std::pair(v1::Head::REGRESSION, kBoostedTrees),
                                         std::pair(v1::Head::MULTICLASS, kBoostedTrees)));

TEST(Stretches, GrowTheForestThatXgboostScored) {
  const Dataset dataset = DatasetOf(SampleCsv(v1::Head::MULTICLASS, 400));
  const TrainedFold trained = TrainOn(dataset, Recipe(kBoostedTrees));
  ASSERT_GT(trained.steps.kept(), 1024);
  TrainedFold replayed{.held_out_logits = LogitsOf(trained.model, dataset, LastQuarter(dataset))};
  EXPECT_NEAR(RelativeLoss(dataset, replayed), RelativeLoss(dataset, trained), 0.005);
}

}  // namespace

}  // namespace accrete
