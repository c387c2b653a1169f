#include <tbb/task_arena.h>

#include <cmath>

#include "ensemble/mixing/quadratic.h"
#include "ensemble/mixing/row_sample.h"
#include "subnetworks/heads/head.h"
#include "tests/support/checks.h"
#include "tests/support/mixing.h"

namespace accrete {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;

// Members with random logits, and labels that follow a known mixture of them.
class Members {
 public:
  Members(v1::Head::Kind kind, const std::vector<double>& truth, size_t rows = 2000,
          double bias = 0)
      : inputs_(RandomOutputs(DatasetOf(SampleCsv(kind, 100)).head,
                              {std::vector(rows, 0.0), std::vector(rows, 1.0)}, truth.size())) {
    Matrix<double> logits(rows, LogitWidth(inputs_.head));
    for (size_t i = 0; i < logits.values().size(); ++i) {
      logits.values()[i] = bias;
      for (size_t j = 0; j < truth.size(); ++j)
        logits.values()[i] += truth[j] * inputs_.held_out.subnetworks[j].logits.values()[i];
    }
    const Matrix<double> predictions = PredictAll(*MakeHead(inputs_.head), logits);
    Random random(2);
    for (size_t row = 0; row < rows; ++row) {
      size_t label = 0;
      for (double draw = random.Uniform();
           kind != v1::Head::REGRESSION && draw > predictions[row][label];)
        draw -= predictions[row][label++];
      inputs_.held_out.targets.labels[row] =
          kind == v1::Head::REGRESSION ? predictions[row][0] : static_cast<double>(label);
    }
  }

  v1::CandidateReport Fit(const std::string& options, std::vector<double> complexities = {}) const {
    complexities.resize(inputs_.held_out.subnetworks.size());
    return Fit(MixTaskOf("ensemblers: {complexity_regularized: {" + options + "}}", complexities));
  }
  v1::CandidateReport Fit(const v1::MixTask& task) const {
    return Mix(task, inputs_).candidates(0);
  }

 private:
  MixInputs inputs_;
};

TEST(Penalty, CountsOnceInTraining) {
  // Under squared error with unit logits, a price p moves a weight down by p / 2.
  for (const std::string way : {"evenness: 0", "optimizer: {kind: sgd, learning_rate: 0.01}"}) {
    const v1::CandidateReport report =
        Members(v1::Head::REGRESSION, {1, 1}, 20000).Fit("lambda: 0.1, beta: 0.2, " + way, {0, 4});
    const std::vector<double> weights = WeightsOf(report);
    EXPECT_THAT(weights, ElementsAre(DoubleNear(0.9, 0.02), DoubleNear(0.7, 0.02)));
    EXPECT_DOUBLE_EQ(report.penalty(), 0.2 * weights[0] + 0.6 * weights[1]);
  }
}

TEST(Weights, RecoverTheMixtureAndGoNegativeOnlyIfTheyMay) {
  for (const auto kind : {v1::Head::BINARY, v1::Head::MULTICLASS, v1::Head::REGRESSION}) {
    const Members members(kind, {1.2, 0.4, -0.2}, 10000);
    const auto near = [](double last) {
      return ElementsAre(DoubleNear(1.2, 0.1), DoubleNear(0.4, 0.1),
                         DoubleNear(last, last == 0 ? 1e-3 : 0.1));
    };
    EXPECT_THAT(WeightsOf(members.Fit("evenness: 0")), near(0)) << kind;
    EXPECT_THAT(WeightsOf(members.Fit("warm_start: true")), near(0)) << kind;
    EXPECT_THAT(WeightsOf(members.Fit("negative: true")), near(-0.2)) << kind;
  }
}

TEST(Weights, CanHaveABiasAndOneValueForEachLogit) {
  const v1::CandidateReport biased = Members(v1::Head::REGRESSION, {1}, 500, 0.7).Fit("bias: true");
  EXPECT_NEAR(biased.biases(0).values(0), 0.7, 0.01);
  const v1::CandidateReport vector =
      Members(v1::Head::MULTICLASS, {2}, 9000).Fit("weights: vector");
  EXPECT_THAT(vector.members(0).weights(0).values(),
              testing::AllOf(testing::SizeIs(3), Each(DoubleNear(2, 0.25))));
}

TEST(Weights, AreEvenedOutOnFewRows) {
  const Members members(v1::Head::BINARY, {2, 0.2}, 60);
  const auto gap = [&](const std::string& evenness) {
    const std::vector<double> weights = WeightsOf(members.Fit("evenness: " + evenness));
    return weights[0] - weights[1];
  };
  EXPECT_LT(gap("10"), 0.7 * gap("0"));
  EXPECT_NEAR(gap("1e6"), 0, 1e-2);
}

TEST(Weights, AreTheSameOnOneThreadAndOnSeveral) {
  const Members members(v1::Head::MULTICLASS, {1, 0.5, 0.2}, 6000);
  for (const std::string options : {"", "weights: vector"}) {
    const auto fit = [&] { return members.Fit(options).DebugString(); };
    EXPECT_EQ(tbb::task_arena(1).execute(fit), fit());
  }
}

TEST(Weights, ThatScoreARowNeverSawItsLabel) {
  // So many members of pure noise can fit any labels.
  const Dataset dataset = DatasetOf(SampleCsv(v1::Head::REGRESSION, 60));
  const MixInputs inputs = RandomOutputs(dataset.head, dataset.targets, 40);
  for (const std::string options : {"evenness: 0", "negative: true"}) {
    const v1::MixTask task =
        MixTaskOf("ensemblers: {complexity_regularized: {" + options + "}}", std::vector(40, 0.0));
    EXPECT_GT(Mix(task, inputs).candidates(0).evaluation().loss(), 1) << options;
  }
}

TEST(Bounds, KeepTheMembersThatBringMostForTheirFootprint) {
  const Members members(v1::Head::BINARY, {1, 0.8, 0.8, 2}, 5000);
  const auto kept = [&](const std::vector<Footprint>& footprints) {
    v1::MixTask task = MixTaskOf("", {0, 0, 0, 0});
    task.mutable_candidates(0)->set_prune(true);
    task.mutable_bounds()->set_bytes(1000);
    task.mutable_bounds()->set_latency(1);
    for (int j = 0; j < 4; ++j) {
      v1::Cost& cost = *task.mutable_subnetworks(j)->mutable_cost();
      cost.set_bytes(std::llround(1000 * footprints[j].size));
      cost.set_latency(footprints[j].latency);
    }
    std::string names;
    const v1::CandidateReport report = members.Fit(task);
    for (const auto& member : report.members()) names += member.name();
    return names;
  };
  EXPECT_EQ(kept({{0.2}, {0.2}, {0.2}, {0.2}}), "m0m1m2m3");
  EXPECT_EQ(kept({{0.8}, {0.2}, {0.2}, {0.2}}), "m1m2m3");
  EXPECT_EQ(kept({{0.2}, {0, 0.9}, {0.2}, {0, 0.2}}), "m0m2m3");
  EXPECT_EQ(kept({{0.2}, {0.2}, {0.2}, {1.1}}), "m0m1m2");
}

TEST(Bounds, LeaveOutAMemberThatIsNotWorthItsCharge) {
  const Expansion expansion{Eigen::Vector2d(1, 0.01), 1, Eigen::Vector2d(0, 0),
                            Eigen::Matrix2d::Identity()};
  EXPECT_THAT(ChooseMembers(expansion, std::vector<Footprint>{{0.1}, {0.01}}, {true, true}),
              ElementsAre(true, true));
  EXPECT_THAT(ChooseMembers(expansion, std::vector<Footprint>{{0.1}, {0.1}}, {true, true}),
              ElementsAre(true, false));
}

TEST(Quadratic, IsLeastWhereNoWeightCanMoveForTheBetter) {
  constexpr int kCount = 12;
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const auto draw = [&] { return random.Normal(); };
    const Eigen::MatrixXd roots = Eigen::MatrixXd::NullaryExpr(30, kCount, draw).array() + 3;
    const Expansion expansion{Eigen::VectorXd::NullaryExpr(kCount, draw).cwiseMax(0), 1,
                              20 * Eigen::VectorXd::NullaryExpr(kCount, draw),
                              roots.transpose() * roots};
    const Eigen::VectorXd weights = MinimizeExpansion(expansion, std::vector(kCount, true));
    const Eigen::VectorXd slopes =
        expansion.gradient + expansion.hessian * (weights - expansion.point);
    EXPECT_GE(weights.minCoeff(), 0);
    EXPECT_GE(slopes.minCoeff(), -1e-6);
    EXPECT_NEAR(weights.dot(slopes), 0, 1e-6);
  }
}

TEST(RowSample, SampleALargeTableAndKeepLogitsWithTheirLabels) {
  constexpr size_t kRows = RowSample::kMostLogits * 5 / 4;
  Dataset dataset = DatasetOf("x,y\n1,1\n2,2.5\n3,7\n", "folds: 2");
  dataset.split.set_held_out_rows(kRows);
  dataset.targets = {std::vector(kRows, 0.0), std::vector(kRows, 1.0)};
  std::iota(dataset.targets.labels.begin(), dataset.targets.labels.end(), 0);
  dataset.folds = DealFolds(dataset.targets, false, 2, 1);
  std::vector<Blob> blobs;
  for (int fold = 0; fold < 2; ++fold) {
    const std::vector<Row> rows = dataset.folds.HeldOut(fold);
    blobs.push_back(Blob::Own(std::vector<float>(rows.begin(), rows.end())));
  }
  const RowSample held_out(dataset, v1::MixingSpec::HELD_OUT);
  EXPECT_NEAR(held_out.targets().size(), RowSample::kMostLogits, 2000);
  EXPECT_TRUE(std::ranges::equal(Must(held_out.Gather(blobs)).values(), held_out.targets().labels));
  blobs.pop_back();
  EXPECT_TRUE(Refused(held_out.Gather(blobs), "do not match"));
}

}  // namespace

}  // namespace accrete
