#include "ensemble/metrics/metrics.h"

#include <cmath>
#include <map>

#include "base/random.h"
#include "proto/spec/metric.h"
#include "subnetworks/heads/head.h"
#include "table/metric.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using Scores = std::map<std::string, double>;

Scores Score(const v1::Head& head, const std::vector<double>& logits, const Targets& targets,
             const std::string& first = "default") {
  Matrix<double> matrix(targets.size(), LogitWidth(head));
  std::ranges::copy(logits, matrix.values().begin());
  const v1::Evaluation evaluation =
      Evaluate(head, matrix, targets, {Must(MetricFor(Must(ParseMetric(first)), head))});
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
       {"f1", 2.0 * 3 / (2 * 3 + 3)},
       {"balanced_accuracy", (1 + 4.0 / 7) / 2},
       {"precision", 0.5},
       {"recall", 1}});
}

TEST(Metrics, ThatTakeALevelOrCosts) {
  const v1::Head head = DatasetOf("x,y\n1,no\n2,yes\n").head;
  const auto score = [&](const std::string& metric) {
    return Score(head, {Logit(0.9), Logit(0.6), Logit(0.6), Logit(0.2)},
                 {{1, 1, 0, 0}, {1, 2, 3, 4}}, metric)
        .at(metric.substr(0, metric.find(':')));
  };
  EXPECT_DOUBLE_EQ(score("recall_at_precision:0.5"), 1);
  EXPECT_DOUBLE_EQ(score("recall_at_precision:51%"), 1.0 / 3);
  EXPECT_DOUBLE_EQ(score("lift"), 1 / 0.3);
  // The top fifth has the first row, and a fifth of the tie.
  EXPECT_DOUBLE_EQ(score("lift:0.2"), (1 + 0.4) / 2 / 0.3);
  EXPECT_DOUBLE_EQ(score("cost:fp=2,fn=7,tp=-1"), (3 * 2 - 3) / 10.0);
}

TEST(Metrics, ThatCannotBeMeantAreRefused) {
  for (const auto& [text, words] :
       std::map<std::string, std::string>{{"roc", "the nearest are"},
                                          {"f1:2", "takes nothing"},
                                          {"lift:5", "must be from"},
                                          {"lift:x", "not a share"},
                                          {"recall_at_precision", "needs a precision"},
                                          {"cost", "needs the costs"},
                                          {"cost:fp=1,fp=2", "the one cost"},
                                          {"cost:share=1", "the one cost"},
                                          {"cost:fp=nan", "must be from"}}) {
    EXPECT_TRUE(Refused(ParseMetric(text), words));
  }
  const std::string binary = SampleCsv(v1::Head::BINARY, 40);
  EXPECT_TRUE(Refused(Prepare(binary, "metric: {name: cost, tp: 5}"), "gains as negative costs"));
  EXPECT_TRUE(Refused(Prepare(binary, "positive: maybe"), "has no class 'maybe'"));
  EXPECT_TRUE(
      Refused(Prepare(SampleCsv(v1::Head::MULTICLASS, 40), "metric: lift"), "has no metric lift"));
  EXPECT_TRUE(Refused(Prepare(SampleCsv(v1::Head::MULTICLASS, 40), "positive: low"),
                      "needs a binary label"));
  EXPECT_TRUE(
      Refused(Prepare(SampleCsv(v1::Head::REGRESSION, 40), "threshold: 0.2"), "needs one binary"));
  EXPECT_TRUE(Refused(Prepare("x,y\n1,3\n2,-1\n3,5\n", "metric: rmsle"),
                      "line 3, column 'y': rmsle needs"));
}

TEST(Metrics, OfNumbersMakeALabelOfFewValuesARegression) {
  const std::string csv =
      Lines("x,y", 30, [](int row) { return absl::StrCat(row, ",", row % 10 == 0 ? 9 : row % 2); });
  EXPECT_EQ(DatasetOf(csv).head.kind(), v1::Head::MULTICLASS);
  const v1::Head head = DatasetOf(csv, "metric: mae").head;
  EXPECT_EQ(head.kind(), v1::Head::REGRESSION);
  EXPECT_EQ(head.mean(), 1);  // The median.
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
             {{"rmse", std::sqrt(3)},
              {"mae", 1.5},
              {"r2", 0},
              {"rmsle", std::hypot(std::sqrt(3) * std::log(12.0 / 11), std::log(16.0 / 13)) / 2}});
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
