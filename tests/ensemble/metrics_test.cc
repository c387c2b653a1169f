#include "ensemble/metrics/metrics.h"

#include <cmath>
#include <map>

#include "base/random.h"
#include "subnetworks/heads/head.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using Scores = std::map<std::string, double>;

Scores Score(const v1::Head& head, const std::vector<double>& logits, const Targets& targets) {
  Matrix<double> matrix(targets.size(), LogitWidth(head));
  std::ranges::copy(logits, matrix.values().begin());
  const v1::Evaluation evaluation = Evaluate(head, matrix, targets);
  Scores scores;
  for (const v1::Score& score : evaluation.scores()) scores[score.metric()] = score.value();
  return scores;
}

void ExpectNear(const Scores& actual, const Scores& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (const auto& [metric, value] : expected)
    EXPECT_NEAR(actual.at(metric), value, 1e-9) << metric;
}

double Logit(double chance) { return std::log(chance / (1 - chance)); }

TEST(Metrics, OfABinaryHeadWithATie) {
  const v1::Head head = DatasetOf("x,y\n1,no\n2,yes\n").head;
  ExpectNear(
      Score(head, {Logit(0.9), Logit(0.6), Logit(0.6), Logit(0.2)}, {{1, 1, 0, 0}, {1, 2, 3, 4}}),
      {{"log_loss",
        -(std::log(0.9) + 2 * std::log(0.6) + 3 * std::log(0.4) + 4 * std::log(0.8)) / 10},
       {"accuracy", 0.7},
       {"auc", (1 * 7 + 2 * 4 + 2 * 3 * 0.5) / (3 * 7)},
       {"average_precision", 1.0 / 3 + 2.0 / 3 * 0.5},
       {"f1", 2.0 * 3 / (2 * 3 + 3)}});
}

TEST(Metrics, OfManyClassesAreMeansOverThoseThatOccur) {
  const v1::Head head = DatasetOf("x,y\n1,a\n2,b\n3,c\n").head;
  const Scores scores = Score(head, {2, 0, 0, 1, 0, 0, 0, 1, 0}, {{0, 1, 1}, {1, 1, 1}});
  EXPECT_DOUBLE_EQ(scores.at("accuracy"), 2.0 / 3);
  EXPECT_DOUBLE_EQ(scores.at("f1"), 2.0 / 3);
  EXPECT_DOUBLE_EQ(scores.at("auc"), 1);
}

TEST(Metrics, OfARegressionAreInTheLabelsUnits) {
  const v1::Head head =
      DatasetOf("x,y\n1,8\n2,12\n", "task: regression").head;  // Mean 10, deviation 2.
  ExpectNear(Score(head, {0, 1}, {{11, 15}, {3, 1}}),
             {{"rmse", std::sqrt(3)}, {"mae", 1.5}, {"r2", 0}});
}

TEST(Metrics, ComeWithThePriorsScoreAndAStandardErrorByUnit) {
  const v1::Head head = DatasetOf("x,y\n1,8\n2,12\n", "task: regression").head;
  Targets targets{{10, 10, 14, 14}, {1, 1, 1, 1}};  // Losses of 0, 0, 4 and 4 under the prior.
  const auto first = [&] { return Evaluate(head, Matrix<double>(4, 1), targets).scores(0); };
  EXPECT_DOUBLE_EQ(first().prior(), std::sqrt(8));
  EXPECT_DOUBLE_EQ(first().standard_error(), std::sqrt(8) * std::sqrt(16.0 / 3 / 4) / 4);
  targets.units = {0, 0, 2, 2};
  EXPECT_DOUBLE_EQ(first().standard_error(), std::sqrt(8) * 2 / 4);
}

TEST(Metrics, ThatTheRowsLeaveUndefinedAreLeftOut) {
  EXPECT_FALSE(
      Score(DatasetOf("x,y\n1,no\n2,yes\n").head, {1, 2}, {{1, 1}, {1, 1}}).contains("auc"));
  EXPECT_FALSE(
      Score(DatasetOf("x,y\n1,1\n2,2.5\n3,7\n").head, {1, 2, 3}, {{0.1, 0.1, 0.1}, {1, 1, 1}})
          .contains("r2"));
}

TEST(Metrics, CountAWeightOfThreeAsThreeRows) {
  for (const auto kind : {v1::Head::BINARY, v1::Head::MULTICLASS, v1::Head::REGRESSION}) {
    const Dataset dataset = DatasetOf(SampleCsv(kind, 50));
    Random random(kind);
    Targets weighted = dataset.targets;
    Targets repeated;
    std::vector<double> logits;
    std::vector<double> repeated_logits;
    for (size_t row = 0; row < weighted.size(); ++row) {
      for (int k = 0; k < LogitWidth(dataset.head); ++k)
        logits.push_back(std::round(random.Normal()));
      weighted.weights[row] = static_cast<double>(1 + random.Below(3));
      for (int copy = 0; copy < weighted.weights[row]; ++copy) {
        repeated.labels.push_back(weighted.labels[row]);
        repeated.weights.push_back(1);
        repeated_logits.insert(repeated_logits.end(), logits.end() - LogitWidth(dataset.head),
                               logits.end());
      }
    }
    ExpectNear(Score(dataset.head, logits, weighted),
               Score(dataset.head, repeated_logits, repeated));
  }
}

}  // namespace

}  // namespace accrete
