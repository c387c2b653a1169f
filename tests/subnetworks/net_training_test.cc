#include <cmath>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "subnetworks/fold_model.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/training/held_out_judge.h"
#include "subnetworks/training/optimizer.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using testing::Pointwise;

// A parameter that starts at 1, after gradients of 2 and then -1, at rate 0.1.
double AfterTwoSteps(const std::string& options, bool decays = true) {
  constexpr size_t kSize = 19;  // Whole vectors and a tail.
  v1::OptimizerSpec spec = Recipe("net: {optimizer: {" + options + "}}").net().optimizer();
  spec.set_learning_rate(0.1);
  spec.set_beta1(0.5);
  spec.set_beta2(0.75);
  Optimizer optimizer(spec, std::vector<Plan::Segment>{{0, kSize, decays}});
  std::vector<float> parameters(kSize, 1);
  for (const float gradient : {2.0F, -1.0F})
    optimizer.Apply(parameters, std::vector(kSize, gradient), 1);
  EXPECT_NEAR(parameters.front(), parameters.back(), 1e-6);
  return parameters.front();
}

TEST(NetOptimizer, FollowsEachTextbookRule) {
  EXPECT_NEAR(AfterTwoSteps("kind: sgd"), 1 - 0.2 + 0.1, 1e-6);
  EXPECT_NEAR(AfterTwoSteps("kind: momentum"), 1 - 0.2 - 0.1 * (0.5 * 2 - 1), 1e-6);
  // The mean square is 1 after both steps.
  EXPECT_NEAR(AfterTwoSteps("kind: rmsprop, epsilon: 1"), 1 - 0.2 / 2 + 0.1 / 2, 1e-6);
  // The corrected mean is 2 and then 0; the corrected mean square starts at 4.
  EXPECT_NEAR(AfterTwoSteps("kind: adam"), 1 - 0.1, 1e-6);
  EXPECT_NEAR(AfterTwoSteps("kind: adamw, weight_decay: 1"), (0.9 - 0.1) * 0.9, 1e-6);
  EXPECT_NEAR(AfterTwoSteps("kind: sgd, weight_decay: 1"), 0.7 - 0.1 * (0.7 - 1), 1e-6);
  EXPECT_NEAR(AfterTwoSteps("kind: adamw, weight_decay: 1", /*decays=*/false), 1 - 0.1, 1e-6);
}

TEST(NetOptimizer, ClipsOnlyLongGradients) {
  EXPECT_NEAR(AfterTwoSteps("kind: sgd, clip_norm: 5"), 1 - 0.1 * 5 / std::sqrt(19) + 0.1, 1e-6);
}

TEST(NetSchedule, HasEachShape) {
  const auto factors = [](const std::string& kind) {
    v1::ScheduleSpec schedule = Recipe("net: {schedule: " + kind + "}").net().schedule();
    schedule.set_final_factor(0.01);
    schedule.set_warm_up(0.5);
    return std::vector{ScheduleFactor(schedule, 0), ScheduleFactor(schedule, 0.5),
                       ScheduleFactor(schedule, 1)};
  };
  const auto near = testing::DoubleNear(1e-12);
  EXPECT_THAT(factors("constant"), Pointwise(near, {1.0, 1.0, 1.0}));
  EXPECT_THAT(factors("exponential"), Pointwise(near, {1.0, 0.1, 0.01}));
  EXPECT_THAT(factors("cosine"), Pointwise(near, {1.0, 0.505, 0.01}));
  EXPECT_THAT(factors("one_cycle"), Pointwise(near, {0.04, 1.0, 0.01}));
}

TEST(WeightAverage, LagsByItsShareOfTheSteps) {
  WeightAverage average(0.25);
  for (int step = 1; step <= 10'000; ++step)
    average.Note(std::vector{static_cast<float>(step)}, step);
  // Step t of n has a weight in proportion to (t / n)^3.
  EXPECT_NEAR(average.Of(std::vector{10'000.0F})[0], 8000, 60);
}

class FamilyContract : public testing::TestWithParam<std::tuple<v1::Head::Kind, const char*>> {
 protected:
  const Dataset dataset_ = DatasetOf(SampleCsv(std::get<0>(GetParam()), 800));
  const v1::Builder builder_ = Recipe(std::get<1>(GetParam()));
};

TEST_P(FamilyContract, LearnsAndStoresAModelAsGoodAsItReported) {
  const TrainedFold trained = TrainOn(dataset_, builder_);
  EXPECT_LT(RelativeLoss(dataset_, trained), 0.55);
  const TrainedFold stored{.held_out_logits =
                               LogitsOf(trained.model, dataset_, LastQuarter(dataset_))};
  EXPECT_NEAR(RelativeLoss(dataset_, stored), RelativeLoss(dataset_, trained), 0.02);
  EXPECT_EQ(PackFoldModel(TrainOn(dataset_, builder_).model).bytes(),
            PackFoldModel(trained.model).bytes());
  EXPECT_LT(TrainOn(dataset_, builder_, /*time_used=*/1).operations, trained.operations / 10);
}

TEST_P(FamilyContract, RefitsToTheSameModelOnTheSameRows) {
  const TrainedFold trained = TrainOn(dataset_, builder_);
  const std::vector<Row> rows = RowRange(0, LastQuarter(dataset_).front());
  FeatureStore store(dataset_);
  const auto trainer = Must(StartTraining(builder_, {store, rows, {}, 7, trained.steps}));
  while (!trainer->done()) Must(trainer->Advance(0));
  const Matrix<float> again = LogitsOf(Must(trainer->Finish()).model, dataset_, rows);
  const Matrix<float> first = LogitsOf(trained.model, dataset_, rows);
  for (size_t i = 0; i < first.values().size(); ++i)
    ASSERT_NEAR(again.values()[i], first.values()[i], 0.02);
}

TEST_P(FamilyContract, NeverLearnsFromHeldOutLabels) {
  const std::vector<Row> held_out = LastQuarter(dataset_);
  const std::vector<Row> rows = RowRange(0, held_out.front());
  const auto train = [&](const Dataset& dataset) {
    FeatureStore store(dataset);
    const auto trainer = Must(StartTraining(builder_, {store, rows, {}, 7, MakeSteps(10, 10)}));
    while (!trainer->done()) Must(trainer->Advance(0));
    return PackFoldModel(Must(trainer->Finish()).model);
  };
  Dataset changed = dataset_;
  std::reverse(changed.targets.labels.begin() + held_out.front(), changed.targets.labels.end());
  EXPECT_EQ(train(changed).bytes(), train(dataset_).bytes());
}

const auto kKinds = testing::Values(v1::Head::BINARY, v1::Head::MULTICLASS, v1::Head::REGRESSION);
INSTANTIATE_TEST_SUITE_P(
    Net, FamilyContract,
    testing::Combine(
        kKinds,
        testing::Values("net: {hidden: [16, 16], periodic: {}, residual: true, dropout: 0.1, "
                        "input_scale: 2, batch_size: 50, epochs: 20}",
                        "net: {hidden: [32], ranks: true, arithmetic: 2, averaging: 0.2, "
                        "batch_size: 50, epochs: 30}")));
INSTANTIATE_TEST_SUITE_P(
    Trees, FamilyContract,
    testing::Combine(kKinds, testing::Values("boosted_trees: {depth: 3, learning_rate: 0.2, "
                                             "patience: 10, features_per_split: 0.5}",
                                             "boosted_trees: {depth: 3, learning_rate: 0.1, "
                                             "patience: 20, features: {arithmetic: 2, crosses: 1}}",
                                             "extra_trees: {trees: 40}")));

TEST(LogLink, FitsEffectsThatMultiplyAndNeedsALabelThatIsNeverNegative) {
  Random random(1);
  Dataset dataset = DatasetOf(Lines("a,b,y", 1200, [&](int /*row*/) {
    const double a = random.Uniform(-2, 2);
    const double b = random.Uniform(-2, 2);
    return absl::StrCat(a, ",", b, ",", 50 * std::exp(a + b));
  }));
  for (const std::string recipe : {"net: {batch_size: 32, optimizer: {learning_rate: 0.05}}",
                                   "boosted_trees: {depth: 1, learning_rate: 0.3}"}) {
    const TrainedFold trained = TrainOn(dataset, Recipe("log_link: true, " + recipe));
    EXPECT_LT(RelativeLoss(dataset, trained), 0.03);
    EXPECT_LT(RelativeLoss(dataset, {.held_out_logits =
                                         LogitsOf(trained.model, dataset, LastQuarter(dataset))}),
              0.03);
    EXPECT_GT(RelativeLoss(dataset, TrainOn(dataset, Recipe(recipe))), 0.15);
  }
  dataset.targets.labels[0] = -1;
  EXPECT_THAT([&] { TrainOn(dataset, Recipe("log_link: true, net: {}")); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("never negative")));
}

// Stumps can only add single features up, so they see these rules only through a derived one.
TEST(DerivedFeatures, FindARatioAndACrossAmongOtherColumns) {
  for (const std::string kind : {"arithmetic", "crosses"}) {
    Random random(1);
    const Dataset dataset = DatasetOf(Lines("a,b,c,d,p,q,r,y", 2000, [&](int /*row*/) {
      const double a = random.Uniform(-1, 2);
      const double b = random.Uniform(-1, 2);
      const size_t p = random.Below(6);
      const size_t q = random.Below(6);
      const bool label = kind == "arithmetic" ? a / b > 1 : (p + q) % 2 == 0;
      return absl::StrCat(a, ",", b, ",", random.Normal(), ",", random.Normal(), ",p", p, ",q", q,
                          ",r", random.Below(6), ",", label ? 1 : 0);
    }));
    const auto loss = [&](int count) {
      return RelativeLoss(
          dataset,
          TrainOn(dataset,
                  Recipe(absl::StrCat(
                      "boosted_trees: {depth: 1, learning_rate: 0.5, rounds: 40, features: {", kind,
                      ": ", count, "}}"))));
    };
    EXPECT_LT(loss(2), 0.2) << kind;
    EXPECT_GT(loss(0), 0.6) << kind;
  }
}

TEST(NetTraining, StopsEarlyAndKeepsItsBestState) {
  Dataset noise = DatasetOf(SampleCsv(v1::Head::BINARY, 200));
  Random(1).Shuffle(noise.targets.labels);
  const std::string recipe =
      "net: {hidden: [64], batch_size: 16, epochs: 60, schedule: {kind: constant}, patience: ";
  const TrainedFold patient = TrainOn(noise, Recipe(recipe + "0}"));
  const TrainedFold hasty = TrainOn(noise, Recipe(recipe + "3}"));
  EXPECT_LT(hasty.operations, patient.operations / 3);
  EXPECT_LT(patient.steps.kept(), 0.3 * patient.steps.taken());
  EXPECT_LT(RelativeLoss(noise, patient), 1.1);
}

TEST(HeldOutJudge, GivesNoCreditForPickingTheLuckiestState) {
  const Dataset dataset = DatasetOf(SampleCsv(v1::Head::REGRESSION, 100));
  Random random(1);
  double least = 0;
  double fair = 0;
  for (int run = 0; run < 40; ++run) {
    HeldOutJudge judge(dataset.head, dataset.targets);
    std::vector<double> losses;
    for (int state = 0; state < 50; ++state) {
      Matrix<float> noise(100, 1);
      for (float& logit : noise.values()) logit = static_cast<float>(random.Normal());
      losses.push_back(judge.Score(noise));
    }
    least += std::ranges::min(losses) / 40;
    fair += MeanLoss(*MakeHead(dataset.head), judge.fair_logits().values(), dataset.targets) / 40;
  }
  // Unit noise against a standardised label has an expected loss of 2.
  EXPECT_LT(least, 1.6);
  EXPECT_NEAR(fair, 2, 0.15);
}

TEST(NetTraining, ReportsDivergence) {
  const Dataset dataset = DatasetOf(SampleCsv(v1::Head::REGRESSION, 800));
  EXPECT_THAT(
      [&] {
        TrainOn(
            dataset,
            Recipe(
                "net: {hidden: [8], batch_size: 4, optimizer: {kind: sgd, learning_rate: 100}}"));
      },
      testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("diverged")));
}

TEST(Training, FollowsTheWeights) {
  // Rows of weight 9 say y = x, and as many of weight 1 say y = -x.
  std::string csv = "x,w,y\n";
  for (int row = 0; row < 400; ++row) {
    const int x = row % 2 * 2 - 1;
    absl::StrAppend(&csv, x, row % 4 < 2 ? ",9," : ",1,", row % 4 < 2 ? x : -x, "\n");
  }
  const Dataset dataset = DatasetOf(csv, "{weight: w, task: regression}");
  for (const char* recipe : {"net: {batch_size: 32, optimizer: {learning_rate: 0.05}}",
                             "boosted_trees: {learning_rate: 0.2}", "extra_trees: {}"}) {
    const FoldModel model = TrainOn(dataset, Recipe(recipe)).model;
    EXPECT_NEAR(LogitsOf(model, dataset, RowRange(1, 2))[0][0], 0.8, 0.05) << recipe;
  }
}

}  // namespace

}  // namespace accrete
