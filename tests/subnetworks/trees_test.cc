#include <cmath>

#include "base/random.h"
#include "subnetworks/forest/forest.h"
#include "subnetworks/training/booster.h"
#include "tests/support/checks.h"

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
      {"objective", objective}, {"tree_method", "hist"}, {"max_depth", "5"}, {"eta", "0.1"}};
  if (width > 1) options.emplace_back("num_class", std::to_string(width));
  Booster booster = Must(Booster::Create(
      {training, labels, std::vector(labels.size(), 1.0F), fresh, std::vector(width, 0.25)},
      options));

  constexpr int kRounds = 40;
  for (int round = 0; round < kRounds; ++round) Must(booster.AddRound());
  const Matrix<float> expected = Must(booster.HeldOutLogits());
  Must(booster.AddRound());  // A later round must not show.
  const v1::Forest forest = Must(booster.ToForest(kRounds));
  Must(CheckForest(forest, kFeatures, width));

  EXPECT_EQ(forest.roots_size(), kRounds * width);
  const Matrix<float> logits = PredictForest(forest, fresh, width);
  for (size_t i = 0; i < logits.values().size(); ++i)
    ASSERT_NEAR(logits.values()[i], expected.values()[i], 1e-5) << i;
  EXPECT_GT(std::ranges::max(logits.values()), 0.5);
}

INSTANTIATE_TEST_SUITE_P(Every, FlatForest,
                         testing::Values(std::pair<std::string, int>{"reg:squarederror", 1},
                                         std::pair<std::string, int>{"binary:logistic", 1},
                                         std::pair<std::string, int>{"multi:softprob", 3}));

// One split on feature 0 at 0.5, with gaps going right, and two values in each leaf.
v1::Forest Stump() {
  v1::Forest forest;
  forest.set_leaf_width(2);
  forest.add_roots(0);
  forest.add_first_outputs(1);
  for (const auto& [feature, target] : {std::pair{0, 1}, {-1, 0}, {-1, 2}}) {
    forest.add_features(feature);
    forest.add_targets(target);
    forest.add_thresholds(0.5);
    forest.add_gaps_go_left(false);
    forest.add_covers(1);
  }
  for (const float value : {1.0F, 2.0F, 3.0F, 4.0F}) forest.add_leaf_values(value);
  return forest;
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
  EXPECT_TRUE(Refused(CheckForest(Stump(), 0, 3), "node 0"));
  EXPECT_TRUE(Refused(CheckForest(Stump(), 1, 2), "tree 0"));
  for (const auto& [node, target] : {std::pair{0, 0}, {0, 2}, {2, 3}}) {
    v1::Forest forest = Stump();
    forest.set_targets(node, target);
    EXPECT_TRUE(Refused(CheckForest(forest, 1, 3), "points outside"));
  }
}

}  // namespace

}  // namespace accrete
