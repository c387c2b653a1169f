// Tuned decisions, and what fitting for a metric does to a whole search.

#include <cmath>

#include "base/random.h"
#include "ensemble/metrics/tuning.h"
#include "ensemble/mixing/judge.h"
#include "ensemble/search/selection.h"
#include "subnetworks/heads/decision.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using absl::StrCat;

// Rows whose probabilities are true, and even from 0 to 1, unless `truth` says otherwise.
struct Rated {
  explicit Rated(size_t rows, const std::function<double(double)>& truth = std::identity())
      : chances(rows, 2) {
    Random random(rows);
    for (size_t row = 0; row < rows; ++row) {
      chances[row][1] = random.Uniform();
      chances[row][0] = 1 - chances[row][1];
      targets.labels.push_back(random.Uniform() < truth(chances[row][1]) ? 1 : 0);
      targets.weights.push_back(1);
    }
  }
  TunedDecision Tune(const std::string& metric) const {
    return TuneDecision(DatasetOf("x,y\n1,0\n2,1\n3,0\n4,1\n", "metric: " + metric).head, chances,
                        targets, MixingParts(targets));
  }

  Matrix<double> chances;
  Targets targets;
};

TEST(Threshold, IsWhereTheoryPutsItForTrueProbabilities) {
  const Rated rated(20'000);
  const auto threshold = [&](const std::string& metric) {
    return rated.Tune(metric).decision.threshold();
  };
  EXPECT_NEAR(threshold("accuracy"), 0.5, 0.04);
  EXPECT_NEAR(threshold("f1"), (3 - std::sqrt(5)) / 2, 0.04);
  EXPECT_NEAR(threshold("{name: cost, fp: 1, fn: 9}"), 0.1, 0.03);
  EXPECT_NEAR(threshold("{name: lift, share: 0.05}"), 0.95, 0.01);
  EXPECT_NEAR(threshold("{name: recall_at_precision, precision: 0.8}"), 0.6, 0.03);
}

TEST(Threshold, FollowsTheLabelsOnceThereAreEnoughOfThem) {
  const auto threshold = [](size_t rows) {
    return Rated(rows, [](double chance) { return chance > 0.8 ? 1 : 0; })
        .Tune("accuracy")
        .decision.threshold();
  };
  EXPECT_NEAR(threshold(20'000), 0.8, 0.001);
  EXPECT_NEAR(threshold(100), 0.5, 0.03);
}

TEST(Threshold, ForARowDoesNotDependOnItsOwnLabel) {
  Rated rated(300);
  const std::string metric = "{name: recall_at_precision, precision: 0.7}";
  const TunedDecision before = rated.Tune(metric);
  const std::vector<int> parts = MixingParts(rated.targets);
  for (size_t row = 0; row < parts.size(); ++row) {
    if (parts[row] == 0) rated.targets.labels[row] = 0;
  }
  const TunedDecision after = rated.Tune(metric);
  EXPECT_GT(after.decision.threshold(), before.decision.threshold());
  for (size_t row = 0; row < parts.size(); ++row) {
    if (parts[row] == 0) {
      EXPECT_EQ(after.decisions[row], before.decisions[row]);
    }
  }
}

TEST(Selection, GoesByTheMetricAndWithinItsNoiseByTheObjective) {
  std::vector<v1::IterationReport> earlier;
  const auto winner = [&](const std::string& metric, double second_score) {
    v1::IterationReport report;
    for (const auto& [score, objective] : {std::pair(0.8, 0.31), {second_score, 0.30}}) {
      v1::CandidateReport& candidate = *report.add_candidates();
      candidate.set_score(score);
      candidate.set_objective(objective);
      candidate.mutable_evaluation()->add_scores()->set_standard_error(0.02);
    }
    MarkWinner(Spec("metric: " + metric), Incumbent::kMayStay, earlier, report);
    return report.candidates(1).included() ? 1 : 0;
  };
  EXPECT_EQ(winner("f1", 0.79), 0);
  EXPECT_EQ(winner("f1", 0.797), 1);
  EXPECT_EQ(winner("mae", 0.79), 1);
  EXPECT_EQ(winner("mae", 0.81), 0);
  v1::CandidateReport& record = *earlier.emplace_back().add_candidates();
  record.set_included(true);
  record.set_score(0.804);
  EXPECT_EQ(winner("f1", 0.797), 0);
}

constexpr const char* kSearch = R"(
folds: 3
iterations: 1
strategies: pool
generator:
  pool:
    builders:
      net: {net: {hidden: [8], epochs: 10, batch_size: 32, optimizer: {learning_rate: 0.02}}}
      trees: {boosted_trees: {depth: 2, learning_rate: 0.3, rounds: 40, patience: 10}}
)";

double HeldOutScore(const ModelFile& model, const std::string& metric) {
  const auto& scores = FinalWinner(model).evaluation().scores();
  return std::ranges::find(scores, metric, &v1::Score::metric)->value();
}

// The label is x times a factor whose median is 1 and whose mean is e^0.5.
std::string SkewedCsv() {
  Random random(1);
  return Lines("x,y", 3000, [&](int row) {
    return StrCat(1 + row % 5, ",", 100 * (1 + row % 5) * std::exp(random.Normal()));
  });
}

class EachLoss : public testing::TestWithParam<std::string> {};

TEST_P(EachLoss, LearnsTheStatisticThatItsMetricAsksFor) {
  const auto predict = [&](const std::string& metric) {
    const std::string spec = StrCat("{folds: 2, iterations: 1, ensemblers: mean, metric: ", metric,
                                    ", generator: {pool: {builders: {only: {", GetParam(), "}}}}}");
    return PredictionsOf(RunJob(SkewedCsv(), spec), "x\n4\n")[0][0];
  };
  EXPECT_NEAR(predict("rmse"), 400 * std::exp(0.5), 90);
  EXPECT_NEAR(predict("mae"), 400, 60);
  if (GetParam().find("log_link") == std::string::npos) {
    EXPECT_NEAR(predict("rmsle"), 400, 60);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Metric, EachLoss,
    testing::Values("net: {epochs: 20, batch_size: 32}", "boosted_trees: {depth: 2}",
                    "log_link: true, net: {hidden: 8, epochs: 20, batch_size: 32}",
                    "log_link: true, boosted_trees: {depth: 2}"));

// One class is common, and x tells only a little.
std::string LopsidedCsv(int classes) {
  Random random(2);
  return Lines("x,y", 2400, [&](int /*row*/) {
    const size_t label = random.Uniform() < 0.85 ? 0 : 1 + random.Below(classes - 1);
    return StrCat((label == 0 ? 0 : label == 1 ? 1.2 : -1.2) + random.Normal(), ",c", label);
  });
}

TEST(Search, ForAMetricOfDecisionsBeatsTheDefaultAtItAndKeepsItsProbabilities) {
  for (const int classes : {2, 3}) {
    const ModelFile usual = RunJob(LopsidedCsv(classes), kSearch);
    for (const std::string metric : {"f1", "balanced_accuracy"}) {
      const ModelFile tuned = RunJob(LopsidedCsv(classes), StrCat(kSearch, "metric: ", metric));
      EXPECT_EQ(FinalWinner(tuned).evaluation().scores(0).metric(), metric);
      EXPECT_GT(HeldOutScore(tuned, metric), HeldOutScore(usual, metric) + 0.04)
          << classes << metric;
      EXPECT_LT(HeldOutScore(tuned, "log_loss"), 1.01 * HeldOutScore(usual, "log_loss"));
    }
  }
}

TEST(Search, ForACostMatrixAvoidsTheDearMistake) {
  const ModelFile model = RunJob(
      LopsidedCsv(3),
      StrCat(kSearch, "metric: {name: cost, costs: [{actual: c2, predicted: c0, cost: 30}]}"));
  const Matrix<double> chances = PredictionsOf(model, "x\n-0.5\n");
  EXPECT_GT(chances[0][0], 0.7);
  EXPECT_EQ(Decide(model.manifest.heads(0).decision(), chances[0]), 2);
}

TEST(Mixing, ForAMetricTrustsTheMemberThatIsRightNearTheDecision) {
  // One column is right only where the event is unlikely, and the other only where it may well be.
  Random random(3);
  const std::string csv = Lines("x,low,high,y", 6000, [&](int row) {
    const double logit = random.Uniform(-6, 1);
    const double noisy = logit + 2 * random.Normal();
    const auto chance = [](double z) { return 1 / (1 + std::exp(-z)); };
    return StrCat(row % 7, ",", chance(logit < -1.5 ? logit : noisy), ",",
                  chance(logit < -1.5 ? noisy - 1 : logit), ",",
                  random.Uniform() < chance(logit) ? 1 : 0);
  });
  const auto weights = [&](const std::string& metric) {
    const ModelFile model =
        RunJob(csv, "{iterations: 1, folds: 2, strategies: all, metric: " + metric +
                        ", generator: {pool: {builders: {low: {predictions: {columns: low, "
                        "rows_are_new: true}}, "
                        "high: {predictions: {columns: high, rows_are_new: true}}}}}}");
    return FinalWinner(model).members(1).weight() / FinalWinner(model).members(0).weight();
  };
  EXPECT_GT(weights("average_precision"), 1.1 * weights("log_loss"));
}

}  // namespace

}  // namespace accrete
