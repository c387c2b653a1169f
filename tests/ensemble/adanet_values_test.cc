// Values that follow from AdaNet's definitions, and its AutoEnsemble lifecycle case.

#include <cmath>

#include "ensemble/mixing/descent.h"
#include "tests/support/checks.h"
#include "tests/support/mixing.h"

namespace accrete {
namespace {

using absl::StrCat;
using testing::DoubleNear;
using testing::ElementsAre;

std::vector<double> AveragesOf(double decay) {
  MovingAverage average(decay);
  std::vector<double> values;
  for (const double loss : {1.0, 0.5, 0.25}) {
    average.Add(loss);
    values.push_back(average.value());
  }
  return values;
}

TEST(AdaNetValues, OfTheMovingAverage) {
  EXPECT_THAT(AveragesOf(0.9), testing::Pointwise(DoubleNear(1e-6), {1.0, 0.736842, 0.557196}));
  EXPECT_THAT(AveragesOf(0.999), testing::Pointwise(DoubleNear(1e-6), {1.0, 0.749875, 0.583083}));
}

// Untrained scalar weights with r = 2 and lambda = 0.1, under one head or two.
class AdaNetPenalty : public testing::TestWithParam<int> {
 protected:
  static v1::CandidateReport Weigh(size_t members, int warm) {
    const Dataset dataset =
        DatasetOf(HousesCsv(30), GetParam() == 1 ? "heads: [price]" : "heads: [price, sold]");
    v1::MixTask task = MixTaskOf(
        "ensemblers: {complexity_regularized: {lambda: 0.1, train_weights: false, warm_start: "
        "true}}",
        std::vector(members, 2.0));
    for (int j = 0; j < warm; ++j) {
      v1::CandidateReport::Member& member = *task.mutable_incumbent()->add_members();
      member.set_name(StrCat("m", j));
      for (int head = 0; head < GetParam(); ++head) member.add_weights()->add_values(1);
    }
    return Mix(task, RandomOutputs(dataset.head, dataset.targets, members)).candidates(0);
  }
};

TEST_P(AdaNetPenalty, OfEvenWeightsDoesNotDependOnTheirNumber) {
  for (const size_t members : {2, 3, 4}) {
    const v1::CandidateReport report = Weigh(members, 0);
    EXPECT_THAT(WeightsOf(report), testing::Each(1 / static_cast<double>(members)));
    EXPECT_DOUBLE_EQ(report.penalty(), 0.2 * GetParam());
  }
}

TEST_P(AdaNetPenalty, OfAWarmStartIsNotRenormalised) {
  const v1::CandidateReport report = Weigh(4, 2);
  EXPECT_THAT(WeightsOf(report), ElementsAre(1, 1, 0.25, 0.25));
  EXPECT_DOUBLE_EQ(report.penalty(), 0.5 * GetParam());
}

INSTANTIATE_TEST_SUITE_P(Heads, AdaNetPenalty, testing::Values(1, 2));

struct MatrixCase {
  double lambda;
  double beta;
  bool bias;
  std::array<double, 2> logits;
  double loss;
  double adanet_loss;
};

// AdaNet's loss here is a sum over two rows, and accrete's a mean. So the same steps take twice the
// rate and half the prices, and give half the losses.
TEST(AdaNetValues, OfMatrixWeightsAfterThreeSteps) {
  Matrix<float> last_layer(2, 3);
  std::ranges::copy(std::vector{-0.2807F, -0.1377F, -0.6763F, 0.0245F, -0.8935F, -0.8284F},
                    last_layer.values().begin());
  const Dataset dataset = DatasetOf("x,y\n1,0\n2,1\n", "folds: 0");
  const MixInputs inputs{
      .head = dataset.head,
      .held_out = {dataset.targets, {{Matrix<float>(2, 1), last_layer, {{0, 3}}}}},
      .trains_on_all = true};
  for (const MatrixCase& row :
       std::vector<MatrixCase>{{0, 0, false, {0.01593, 0.11658}, 1.33770, 1.33770},
                               {0, 0, true, {0.01259, 0.11327}, 1.33758, 1.33758},
                               {0.01, 0, false, {0.01387, 0.10974}, 1.33988, 1.34318},
                               {0, 0.1, false, {0.00563, 0.08239}, 1.34877, 1.36050},
                               {0.01, 0.1, false, {0.00357, 0.07555}, 1.35102, 1.36450}}) {
    const v1::MixTask task = MixTaskOf(
        StrCat("{mixing: {steps: 3, rows: held_out}, ensemblers: {complexity_regularized: "
               "{weights: matrix, lambda: ",
               row.lambda / 2, ", beta: ", row.beta / 2, ", bias: ", row.bias ? "true" : "false",
               ", optimizer: {kind: sgd, learning_rate: 0.2}}}}"),
        {2});
    const v1::CandidateReport report = Mix(task, inputs).candidates(0);
    const auto& weights = report.members(0).weights(0).values();
    for (const int example : {0, 1}) {
      EXPECT_NEAR(std::inner_product(weights.begin(), weights.end(), last_layer[example].begin(),
                                     row.bias ? report.biases(0).values(0) : 0),
                  row.logits[example], 1e-4);
    }
    EXPECT_NEAR(2 * report.evaluation().loss(), row.loss, 1e-4);
    EXPECT_NEAR(2 * report.objective(), row.adanet_loss, 1e-4);
  }
}

constexpr const char* kOneExample = "a,b,y\n1,0,1\n";
constexpr const char* kTraining =
    "raw: true, optimizer: {kind: sgd, learning_rate: 0.01}, schedule: constant";

ModelFile RunLifecycle(const std::string& builders) {
  return RunJob(kOneExample, R"(
heads: {y: {task: regression, standardize: false}}
columns: {a: number, b: number}
folds: 0
iterations: 3
max_iteration_steps: 10
force_grow: true
ensemblers: {complexity_regularized: {train_weights: false}}
selection: moving_average
generator: {pool: {builders: )" + builders +
                                 "}}");
}

TEST(AutoEnsembleLifecycle, IsExactForTheLinearModel) {
  const ModelFile model = RunLifecycle(StrCat("[{net: {", kTraining, "}}]"));
  EXPECT_THAT(MemberNames(model), ElementsAre("t0_net0", "t1_net0", "t2_net0"));
  EXPECT_NEAR(PredictionsOf(model, kOneExample)[0][0], 0.335167, 1e-6);
  EXPECT_NEAR(FinalWinner(model).evaluation().loss(), 0.442002, 1e-6);
}

TEST(AutoEnsembleLifecycle, IsTheSameFromAListAndAMapAndOnceSaved) {
  const std::string linear = StrCat("net: {", kTraining, "}");
  const std::string net = StrCat("net: {", kTraining,
                                 ", layers: {x: input, hidden: {inputs: x, dense: {units: 3, "
                                 "activation: relu}}, out: {inputs: hidden, dense: {}}}}");
  const std::string list = StrCat("[{name: dnn, ", net, "}, {name: linear, ", linear, "}]");
  const ModelFile model = RunLifecycle(list);
  EXPECT_EQ(model.manifest.members_size(), 3);
  const double loss = FinalWinner(model).evaluation().loss();
  EXPECT_LT(loss, 1);
  EXPECT_NEAR(std::pow(1 - PredictionsOf(model, kOneExample)[0][0], 2), loss, 1e-6);
  const std::string bytes = Hash(PackModel(model).bytes());
  EXPECT_EQ(Hash(PackModel(RunLifecycle(list)).bytes()), bytes);
  EXPECT_EQ(
      Hash(PackModel(RunLifecycle(StrCat("{dnn: {", net, "}, linear: {", linear, "}}"))).bytes()),
      bytes);
}

TEST(Lambda, ChoosesASimplerEnsembleAsItGrows) {
  const auto complexity = [](double lambda) {
    return FinalWinner(
               RunJob(SampleCsv(v1::Head::REGRESSION, 400),
                      StrCat("{folds: 2, iterations: 3, generator: {simple_dnn: {net: {batch_size: "
                             "16}}}, ensemblers: {complexity_regularized: {lambda: ",
                             lambda, "}}}")))
        .complexity();
  };
  EXPECT_GT(complexity(0), 2);
  EXPECT_LT(complexity(0.03), complexity(0));
  EXPECT_EQ(complexity(1), 0);
}

}  // namespace
}  // namespace accrete
