#include <bit>
#include <cmath>

#include "base/random.h"
#include "subnetworks/forest/forest.h"
#include "subnetworks/training/booster.h"
#include "subnetworks/training/forest_builder.h"
#include "subnetworks/training/random_tree.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

constexpr int kFeatures = 4;

// Few different values, so that rows fall exactly on thresholds; and a fifth are gaps.
Matrix<float> RandomFeatures(size_t rows, Random& random) {
  Matrix<float> features(rows, kFeatures);
  for (float& value : features.values()) {
    value = random.Uniform() < 0.2 ? std::nanf("")
                                   : static_cast<float>(std::round(4 * random.Normal()) / 3);
  }
  return features;
}

class FlatForest : public testing::TestWithParam<std::pair<std::string, int>> {};

TEST_P(FlatForest, MatchesXgboostsOwnPredictionsWithGaps) {
  const auto& [objective, width] = GetParam();
  Random random(1);
  const Matrix<float> training = RandomFeatures(500, random);
  const Matrix<float> fresh = RandomFeatures(600, random);
  std::vector<float> labels;
  for (size_t row = 0; row < training.rows(); ++row) {
    const int vote = (std::isnan(training[row][0]) ? 1 : 0) + (training[row][1] > 0 ? 1 : 0) +
                     (random.Uniform() < 0.1 ? 1 : 0);
    labels.push_back(static_cast<float>(vote % std::max(width, 2)));
  }
  Booster::Options options = {
      {"objective", objective}, {"max_depth", "9"}, {"min_child_weight", "0.1"}, {"eta", "0.1"}};
  if (width > 1) options.emplace_back("num_class", std::to_string(width));
  Booster booster = Must(Booster::Create(
      {training, labels, std::vector(labels.size(), 1.0F), fresh, std::vector(width, 0.25)},
      options));

  constexpr int kRounds = 40;
  for (int round = 0; round < kRounds; ++round) Must(booster.AddRound());
  const Matrix<float> expected = Must(booster.WatchedOutputs());
  Must(booster.AddRound());  // A later round must not show.
  const Forest forest = Must(booster.ToForest(kRounds));
  Must(CheckForest(forest, kFeatures, width));

  EXPECT_EQ(forest.trees.sizes_size(), kRounds * width);
  const Matrix<float> logits = PredictForest(forest, fresh, width);
  for (size_t i = 0; i < logits.values().size(); ++i)
    ASSERT_NEAR(logits.values()[i], expected.values()[i], 1e-5) << i;
  EXPECT_GT(std::ranges::max(logits.values()), 0.5);

  // A row on its own walks the trees that a block sweeps, and gets the same bits.
  for (size_t row = 0; row < 20; ++row) {
    Matrix<float> alone(1, kFeatures);
    std::ranges::copy(fresh[row], alone[0].begin());
    EXPECT_TRUE(std::ranges::equal(PredictForest(forest, alone, width)[0], logits[row]));
  }
}

INSTANTIATE_TEST_SUITE_P(Every, FlatForest,
                         testing::Values(std::pair<std::string, int>{"reg:squarederror", 1},
                                         std::pair<std::string, int>{"binary:logistic", 1},
                                         std::pair<std::string, int>{"multi:softprob", 3}));

// One split on feature 0 at 0.5, with gaps going right, and two values in each leaf.
Forest Stump() {
  ForestBuilder forest(2);
  forest.BeginTree(1);
  forest.AddSplit(0, 0.5, /*gaps_go_left=*/false, 7);
  forest.AddLeaf(std::vector{1.0F, 2.0F}, 3);
  forest.AddLeaf(std::vector{3.0F, 4.0F}, 4);
  return Must(std::move(forest).Finish(1));
}

TEST(Forest, AddsVectorLeavesFromTheTreesFirstOutput) {
  Matrix<float> features(2, 1);
  features[1][0] = std::nanf("");
  const Matrix<float> logits = PredictForest(Stump(), features, 3);
  EXPECT_THAT(std::vector(logits.values().begin(), logits.values().end()),
              testing::ElementsAre(0, 1, 2, 0, 3, 4));
}

TEST(Forest, IsRefusedIfAWalkCouldStray) {
  Must(CheckForest(Stump(), 1, 3));
  EXPECT_TRUE(Refused(CheckForest(Stump(), 0, 3), "do not match"));
  EXPECT_TRUE(Refused(CheckForest(Stump(), 1, 2), "tree 0"));
  const std::vector<std::pair<int, kernels::Node>> damages = {
      {0, {0, 1, 0}}, {0, {0, 1, 2}}, {0, {0, 3, 1}}, {2, {std::bit_cast<float>(3), 0, 0}}};
  for (const auto& [place, node] : damages) {
    Forest forest = Stump();
    const std::span<const kernels::Node> sound = forest.nodes.As<kernels::Node>();
    std::vector nodes(sound.begin(), sound.end());
    nodes[place] = node;
    forest.nodes = Blob::Own(nodes);
    EXPECT_TRUE(Refused(CheckForest(forest, 1, 3), "points outside"));
  }
}

TEST(RandomTree, GrownInFullGivesEachTrainingRowItsLabel) {
  Random random(1);
  Matrix<float> features = RandomFeatures(700, random);
  Targets targets{.weights = std::vector(features.rows(), 1.0)};
  for (size_t row = 0; row < features.rows(); ++row) {
    // Rows that look the same get the same label, and a gap matters.
    targets.labels.push_back(std::isnan(features[row][0])          ? 2
                             : features[row][1] > features[row][2] ? 1
                                                                   : 0);
  }
  const v1::Head head = DatasetOf(SampleCsv(v1::Head::MULTICLASS, 50)).head;
  RandomTreeGrower grower(Recipe("extra_trees: {min_split_rows: 2}").extra_trees(), head, features,
                          targets, 1);
  ForestBuilder builder(3);
  for (int tree = 0; tree < 4; ++tree) grower.Grow(builder);
  const Forest forest = Must(std::move(builder).Finish(0.25));
  Must(CheckForest(forest, kFeatures, 3));
  EXPECT_EQ(forest.leaf_values.As<float>().size(), 3 * 3);  // Pure leaves share their values.
  const Matrix<float> shares = PredictForest(forest, features, 3);
  for (size_t row = 0; row < features.rows(); ++row)
    ASSERT_EQ(shares[row][static_cast<size_t>(targets.labels[row])], 1) << row;
}

}  // namespace

}  // namespace accrete
