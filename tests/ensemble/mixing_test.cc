#include <tbb/task_arena.h>

#include <cmath>
#include <deque>

#include "base/random.h"
#include "ensemble/mixing/ensembler.h"
#include "ensemble/mixing/held_out.h"
#include "ensemble/mixing/quadratic.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;

// Members with random logits, and labels that follow a known mixture of them.
class Members {
 public:
  Members(v1::Head::Kind kind, const std::vector<double>& truth, size_t rows = 2000)
      : description_(DatasetOf(SampleCsv(kind, 100)).head), head_(MakeHead(description_)) {
    Random random(1);
    targets_ = {std::vector(rows, 0.0), std::vector(rows, 1.0)};
    for (size_t j = 0; j < truth.size(); ++j) {
      for (float& logit : logits_.emplace_back(rows, head_->width()).values())
        logit = static_cast<float>(random.Normal());
    }
    const Matrix<double> predictions = PredictAll(*head_, Outputs().Combine(truth));
    for (size_t row = 0; row < rows; ++row) {
      if (kind == v1::Head::REGRESSION) {
        targets_.labels[row] = predictions[row][0];
        continue;
      }
      size_t label = 0;
      for (double draw = random.Uniform(); draw > predictions[row][label];)
        draw -= predictions[row][label++];
      targets_.labels[row] = static_cast<double>(label);
    }
  }

  MemberOutputs Outputs() const {
    MemberOutputs outputs{*head_, targets_};
    for (const Matrix<float>& logits : logits_) outputs.logits.push_back(&logits);
    return outputs;
  }

  std::vector<double>& labels() { return targets_.labels; }

  Mixture Fit(const std::string& ensembler, const std::vector<double>& complexities,
              const WeightProblem& problem = {}) const {
    return FitMixture(Spec("ensemblers: " + ensembler).ensemblers(0), Outputs(), complexities,
                      problem);
  }

 private:
  v1::Head description_;
  std::unique_ptr<Head> head_;
  Targets targets_;
  std::deque<Matrix<float>> logits_;
};

// AdaNet's reference value: r = 2 and lambda = 0.1 cost 0.2 at weights 1/N, whatever N is.
TEST(Penalty, OfUntrainedWeightsIsLambdaTimesTheMeanComplexity) {
  for (const size_t count : {2, 3, 4}) {
    const Mixture mixture =
        Members(v1::Head::BINARY, std::vector(count, 1.0))
            .Fit("{complexity_regularized: {lambda: 0.1, train_weights: false}}",
                 std::vector(count, 2.0));
    EXPECT_THAT(mixture.weights, Each(1 / static_cast<double>(count)));
    EXPECT_DOUBLE_EQ(mixture.penalty, 0.2);
  }
}

TEST(Penalty, CountsOnceInTraining) {
  // Under squared error with unit logits, a price p moves a weight down by p / 2.
  const Mixture mixture =
      Members(v1::Head::REGRESSION, {1, 1}, 20000)
          .Fit("{complexity_regularized: {lambda: 0.1, beta: 0.2, evenness: 0}}", {0, 4});
  EXPECT_THAT(mixture.weights, ElementsAre(DoubleNear(0.9, 0.01), DoubleNear(0.7, 0.01)));
  EXPECT_DOUBLE_EQ(mixture.penalty, 0.2 * mixture.weights[0] + 0.6 * mixture.weights[1]);
}

TEST(MeanEnsembler, AveragesAllMembersForNothing) {
  const Mixture mixture = Members(v1::Head::BINARY, {1, 0, 0, 0}).Fit("mean", {9, 9, 9, 9});
  EXPECT_THAT(mixture.weights, Each(0.25));
  EXPECT_EQ(mixture.penalty, 0);
}

TEST(Weights, RecoverTheMixtureAndNeverGoNegative) {
  for (const auto kind : {v1::Head::BINARY, v1::Head::MULTICLASS, v1::Head::REGRESSION}) {
    const Mixture mixture = Members(kind, {1.2, 0.4, -0.2}, 10000)
                                .Fit("{complexity_regularized: {evenness: 0}}", {0, 0, 0});
    EXPECT_THAT(mixture.weights, ElementsAre(DoubleNear(1.2, 0.08), DoubleNear(0.4, 0.08), 0))
        << kind;
  }
}

TEST(Weights, AreEvenedOutOnFewRows) {
  const Members members(v1::Head::BINARY, {2, 0.2}, 60);
  const auto gap = [&](const std::string& evenness) {
    const Mixture mixture =
        members.Fit("{complexity_regularized: {evenness: " + evenness + "}}", {0, 0});
    return mixture.weights[0] - mixture.weights[1];
  };
  EXPECT_LT(gap("10"), 0.7 * gap("0"));
  EXPECT_NEAR(gap("1e6"), 0, 1e-2);
}

TEST(Weights, AreTheSameOnOneThreadAndOnSeveral) {
  const Members members(v1::Head::MULTICLASS, {1, 0.5, 0.2}, 6000);
  const auto fit = [&] { return members.Fit("complexity_regularized", {0, 0, 0}).weights; };
  EXPECT_EQ(tbb::task_arena(1).execute(fit), fit());
}

TEST(Weights, ThatScoreARowNeverSawItsLabel) {
  Members members(v1::Head::REGRESSION, {1, 0.5}, 50);
  const auto fit = [&] { return members.Fit("{complexity_regularized: {evenness: 0}}", {0, 0}); };
  const Mixture before = fit();
  members.labels()[7] += 20;
  const Mixture after = fit();
  EXPECT_GT(std::abs(after.weights[0] - before.weights[0]) +
                std::abs(after.weights[1] - before.weights[1]),
            0.02);
  EXPECT_NEAR(after.cross_fitted[7][0], before.cross_fitted[7][0], 1e-3);
}

TEST(Bounds, KeepTheMembersThatBringMostForTheirFootprint) {
  const Members members(v1::Head::BINARY, {1, 0.8, 0.8, 2}, 5000);
  const auto kept = [&](const std::vector<Footprint>& footprints) {
    std::string marks;
    for (const double weight :
         members.Fit("complexity_regularized", {0, 0, 0, 0}, {.footprints = footprints}).weights)
      marks += weight > 0 ? '+' : '-';
    return marks;
  };
  EXPECT_EQ(kept({{0.2}, {0.2}, {0.2}, {0.2}}), "++++");
  EXPECT_EQ(kept({{0.8}, {0.2}, {0.2}, {0.2}}), "-+++");
  EXPECT_EQ(kept({{0.2}, {0, 0.9}, {0.2}, {0, 0.2}}), "+-++");
  EXPECT_EQ(kept({{0.2}, {0.2}, {0.2}, {1.1}}), "+++-");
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

TEST(HeldOutRows, SampleALargeTableAndKeepLogitsWithTheirLabels) {
  constexpr size_t kRows = HeldOutRows::kMostLogits * 5 / 4;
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
  const HeldOutRows held_out(dataset);
  EXPECT_NEAR(held_out.targets().size(), HeldOutRows::kMostLogits, 2000);
  EXPECT_TRUE(std::ranges::equal(Must(held_out.Gather(blobs)).values(), held_out.targets().labels));
  blobs.pop_back();
  EXPECT_TRUE(Refused(held_out.Gather(blobs), "do not match"));
}

}  // namespace

}  // namespace accrete
