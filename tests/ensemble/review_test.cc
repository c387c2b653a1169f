#include "ensemble/review/review.h"

#include <tbb/task_arena.h>

#include <cmath>
#include <numeric>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/numbers.h"
#include "base/random.h"
#include "ensemble/search/bounds.h"
#include "table/read/csv.h"
#include "table/schema/labels.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using absl::StrCat;
using testing::ElementsAre;

constexpr const char* kTrees = "{boosted_trees: {depth: 3, rounds: 60, learning_rate: 0.2}}";

ModelFile Fit(const std::string& csv, const std::string& builder,
              const std::string& more = "folds: 3") {
  return RunJob(
      csv, StrCat("iterations: 1\n", more, "\ngenerator: {pool: {builders: [", builder, "]}}"));
}

v1::Importance ImportanceOf(const v1::Review& review, const std::string& column) {
  const auto found = std::ranges::find(review.importances(), column, &v1::Importance::column);
  if (found == review.importances().end()) throw std::runtime_error("no importance of " + column);
  return *found;
}

double ScoreOf(const ModelFile& file, const std::string& metric) {
  return std::ranges::find(FinalWinner(file).evaluation().scores(), metric, &v1::Score::metric)
      ->value();
}

// y = 2 a + b + 3 if the side is left, with standard normal a and b, and noise of deviation 0.5.
std::string LinearCsv(int rows, uint64_t seed = 1) {
  Random random(seed);
  return Lines("a,b,side,noise,y", rows, [&](int /*row*/) {
    const double a = random.Normal();
    const double b = random.Normal();
    const bool left = random.Uniform() < 0.5;
    return StrCat(a, ",", b, left ? ",left," : ",right,", random.Normal(), ",",
                  2 * a + b + (left ? 3 : 0) + 0.5 * random.Normal());
  });
}

constexpr const char* kLinear =
    "{net: {raw: true, epochs: 30, batch_size: 32, optimizer: {learning_rate: 0.02}}}";

TEST(Review, FindsTheImportancesThatTheFormulaGives) {
  const v1::Manifest manifest = Fit(LinearCsv(2000), kLinear).manifest;
  const v1::Review& review = manifest.review();
  // A shuffle adds twice the term's variance to the squared error, which was 0.25.
  for (const auto& [column, variance] :
       {std::pair("a", 4.0), {"side", 2.25}, {"b", 1.0}, {"noise", 0.0}}) {
    const v1::Importance importance = ImportanceOf(review, column);
    const double expected = review.loss() * 2 * variance / 0.25;
    EXPECT_NEAR(importance.rise(), expected, 0.12 * expected + 0.01 * review.loss()) << column;
    EXPECT_GT(importance.standard_error(), 0);
  }
  EXPECT_EQ(review.importances(0).column(), "a");
  EXPECT_GT(review.shuffled_rows(), 1900);
}

TEST(Review, GivesAStandardErrorThatMatchesTheSpreadOverFreshRows) {
  const Model model = Must(Model::Load(Fit(LinearCsv(500), kLinear)));
  std::vector<double> rises;
  double error = 0;
  constexpr int kTables = 40;
  for (int seed = 0; seed < kTables; ++seed) {
    const TextTable text = Must(ParseCsv(LinearCsv(150, 100 + seed)));
    const LabelledRows labelled = Must(ReadLabels(text, model.head()));
    const v1::Importance importance = ImportanceOf(
        ReviewRows(model, Must(model.Convert(text, labelled.rows)), labelled.targets), "b");
    rises.push_back(importance.rise());
    error += importance.standard_error() / kTables;
  }
  double squares = 0;
  for (const double rise : rises) squares += std::pow(rise - Sum(rises) / kTables, 2);
  EXPECT_NEAR(error / std::sqrt(squares / (kTables - 1)), 1, 0.3);
}

TEST(Review, AsksEachRowOnlyOfModelsThatHaveNotSeenIt) {
  // These trees learn the noise by heart. With one fold, they are then refitted on all rows.
  constexpr const char* kMemory =
      "{extra_trees: {trees: 16, min_split_rows: 2, features_per_split: 0.3}}";
  const std::string csv = LinearCsv(1000);
  const double seen = ImportanceOf(Fit(csv, kMemory, "folds: 0").manifest.review(), "noise").rise();
  for (const char* folds : {"folds: 3", "folds: 1"}) {
    const v1::Importance unseen = ImportanceOf(Fit(csv, kMemory, folds).manifest.review(), "noise");
    EXPECT_LT(unseen.rise(), 3 * unseen.standard_error()) << folds;
    EXPECT_LT(unseen.rise(), seen / 2) << folds;
  }
}

TEST(Review, OfAWideTableIsSurestOfTheColumnsThatMatter) {
  Random random(1);
  std::string header = "y";
  for (int column = 0; column < 100; ++column) absl::StrAppend(&header, ",x", column);
  const std::string csv = Lines(header, 1500, [&](int /*row*/) {
    std::vector<double> cells(100);
    for (double& cell : cells) cell = random.Normal();
    return StrCat(2 * cells[90] + cells[40] + 0.5 * random.Normal(), ",",
                  absl::StrJoin(cells, ","));
  });
  const v1::Review review = Fit(csv, kLinear).manifest.review();
  ASSERT_EQ(review.importances_size(), 100);
  EXPECT_EQ(review.importances(0).column(), "x90");
  EXPECT_EQ(review.importances(1).column(), "x40");
  EXPECT_LT(review.importances(1).standard_error(), 0.04 * review.importances(1).rise());
  EXPECT_LT(review.importances(2).rise(), 0.02 * review.importances(1).rise());
}

TEST(Review, TracesHowPredictionsDependOnAColumn) {
  const v1::HeadReview head = Fit(LinearCsv(2000), kLinear).manifest.review().heads(0);
  const v1::Dependence& number = head.dependences(0);
  ASSERT_EQ(number.column(), "a");
  ASSERT_GT(number.values_size(), 10);
  for (int i = 0; i < number.values_size(); ++i)
    EXPECT_NEAR(number.lines(0).predictions(i), 2 * number.values(i) + 1.5, 0.4);
  const v1::Dependence& side = head.dependences(1);
  ASSERT_THAT(side.categories(), testing::UnorderedElementsAre("left", "right"));
  EXPECT_NEAR(side.lines(0).predictions(0) - side.lines(0).predictions(1),
              side.categories(0) == "left" ? 3 : -3, 0.1);
}

TEST(Review, NamesNoRareCategoryAndRoundsItsCells) {
  Random random(1);
  std::set<double> salaries;
  const std::string csv = Lines("salary,team,y", 40, [&](int row) {
    const double salary = *salaries.insert(std::round(random.Uniform(2e6, 9e6)) / 100).first;
    const int team = row < 36 ? row % 2 : row / 2;
    return absl::StrFormat("%.2f,t%d,%f", salary, team, salary / 1e4 + (team == 1 ? 5 : 0));
  });
  const v1::HeadReview head = Fit(csv, kTrees).manifest.review().heads(0);
  ASSERT_EQ(head.dependences_size(), 2);
  for (const v1::Dependence& dependence : head.dependences()) {
    EXPECT_LE(dependence.values_size(), 8);
    for (const double value : dependence.values()) EXPECT_FALSE(salaries.contains(value));
    if (dependence.column() != "team") continue;
    EXPECT_THAT(dependence.categories(), testing::UnorderedElementsAre("t0", "t1"));
  }
}

TEST(Review, SumsUpResiduals) {
  const v1::Residuals residuals =
      Fit(LinearCsv(2000), kLinear).manifest.review().heads(0).residuals();
  ASSERT_EQ(residuals.bins_size(), 20);
  for (const v1::Residuals::Bin& bin : residuals.bins()) {
    EXPECT_NEAR(bin.mean_label(), bin.mean_prediction(), 0.2);
    EXPECT_NEAR(bin.high() - bin.low(), 2 * 1.28 * 0.5, 0.4);
  }
  ASSERT_EQ(residuals.edges_size(), residuals.shares_size() + 1);
  EXPECT_NEAR(Sum(residuals.shares()), 1, 1e-5);
  EXPECT_NEAR(residuals.edges(0), -2.58 * 0.5, 0.3);
}

TEST(Review, OfTwoClassesAgreesWithTheScores) {
  const ModelFile file = Fit(SampleCsv(v1::Head::BINARY, 900), kTrees);
  const v1::HeadReview& head = file.manifest.review().heads(0);
  ASSERT_EQ(head.curves_size(), 1);
  const v1::Curve& curve = head.curves(0);
  EXPECT_EQ(curve.name(), "yes");
  EXPECT_NEAR(curve.auc(), ScoreOf(file, "auc"), 1e-6);
  EXPECT_NEAR(curve.average_precision(), ScoreOf(file, "average_precision"), 1e-6);
  EXPECT_TRUE(std::ranges::is_sorted(curve.recalls()) &&
              std::ranges::is_sorted(curve.false_positive_rates()));
  EXPECT_NEAR(*curve.precisions().rbegin(), curve.share(), 1e-6);

  const auto& counts = head.confusion().counts();
  EXPECT_NEAR(Sum(counts), 900, 1e-3);
  EXPECT_NEAR((counts[0] + counts[3]) / 900, ScoreOf(file, "accuracy"), 1e-6);
  EXPECT_NEAR((counts[2] + counts[3]) / 900, curve.share(), 1e-6);

  const v1::Calibration& bins = head.calibration();
  EXPECT_NEAR(
      std::inner_product(bins.shares().begin(), bins.shares().end(), bins.observed().begin(), 0.0),
      curve.share(), 1e-5);
  for (int i = 0; i < bins.predicted_size(); ++i)
    EXPECT_NEAR(bins.observed(i), bins.predicted(i), 2 / std::sqrt(900 * bins.shares(i)));
}

TEST(Review, ShowsTheCommonestOfManyClasses) {
  Random random(1);
  const std::string csv = Lines("x,y", 1000, [&](int row) {
    const int code = row % 2 == 0 ? row / 2 % 40 : 10 + row / 2 % 30;
    return StrCat(code + 0.3 * random.Normal(), ",c", 100 + code);
  });
  const v1::HeadReview head = Fit(csv, "{extra_trees: {trees: 4}}").manifest.review().heads(0);
  EXPECT_EQ(head.curves_size(), 30);
  EXPECT_EQ(head.confusion().classes(0), "c110");
  EXPECT_TRUE(head.confusion().has_others());
  EXPECT_EQ(head.confusion().counts_size(), 31 * 31);
  EXPECT_NEAR(Sum(head.confusion().counts()), 1000, 1e-2);
  EXPECT_EQ(head.dependences(0).lines_size(), 5);
}

TEST(Review, SuitsEachOfSeveralHeads) {
  const v1::Review review =
      Fit(HousesCsv(900), kTrees,
          "folds: 2\nheads: {price: quantile, sold: binary, amenities: multilabel}")
          .manifest.review();
  ASSERT_EQ(review.heads_size(), 3);
  EXPECT_THAT(review.heads(0).calibration().predicted(), ElementsAre(0.1F, 0.5F, 0.9F));
  EXPECT_NEAR(review.heads(0).calibration().observed(1), 0.5, 0.1);
  EXPECT_EQ(review.heads(1).rows(), 600);
  EXPECT_NEAR(Sum(review.heads(1).confusion().counts()), 600, 1e-2);
  EXPECT_EQ(review.heads(2).curves_size(), 2);
  EXPECT_FALSE(review.heads(2).has_confusion());
}

TEST(Review, WeighsRowsAndDrawsEnoughOfARareClass) {
  Random random(1);
  // A case is one row in 300, and the rows that weigh nearly nothing would say that x is no use.
  const std::string csv = Lines("x,noise,w,y", 30'000, [&](int row) {
    const bool is_case = row % 300 < 1 || row % 300 == 7;
    const bool counts = row % 2 == 0;
    return StrCat(random.Normal() + (is_case && counts ? 4 : 0), ",", random.Normal(),
                  counts ? ",1," : ",1e-6,", is_case ? 1 : 0);
  });
  const v1::Review review = Fit(csv, kTrees, "folds: 2\nweight: w").manifest.review();
  EXPECT_NEAR(review.heads(0).curves(0).share(), 1.0 / 150, 1e-3);
  EXPECT_GT(review.heads(0).curves(0).auc(), 0.95);
  EXPECT_GT(ImportanceOf(review, "x").rise(), 5 * ImportanceOf(review, "x").standard_error());
}

class ReviewOfGivenRows : public testing::Test {
 protected:
  v1::Review Review(double seconds) const {
    return ReviewTrial({{&model_, 1},
                        table_,
                        RowRange(0, table_.rows),
                        std::vector<int>(table_.rows),
                        labelled_.targets,
                        model_.Predict(table_),
                        table_.rows},
                       {.seconds = seconds});
  }

  const Model model_ = Must(Model::Load(Fit(LinearCsv(300), kTrees)));
  const TextTable text_ = Must(ParseCsv(LinearCsv(500, 2)));
  const LabelledRows labelled_ = Must(ReadLabels(text_, model_.head()));
  const Table table_ = Must(model_.Convert(text_, labelled_.rows));
};

TEST_F(ReviewOfGivenRows, DoesNotDependOnTheThreads) {
  EXPECT_EQ(tbb::task_arena(1).execute([&] { return Review(HUGE_VAL).SerializeAsString(); }),
            Review(HUGE_VAL).SerializeAsString());
}

TEST_F(ReviewOfGivenRows, ShufflesFewRowsOnceItIsLate) {
  const v1::Review late = Review(0);
  EXPECT_LE(late.shuffled_rows(), 32);
  EXPECT_EQ(late.heads(0).residuals().bins_size(), 20);
  EXPECT_GT(Review(HUGE_VAL).shuffled_rows(), 490);
}

TEST(Review, GivesWayToABoundOnSize) {
  const v1::Manifest whole = Fit(SampleCsv(v1::Head::BINARY, 300), kTrees).manifest;
  const auto trimmed_to = [&](size_t bytes) {
    v1::Manifest manifest = whole;
    manifest.mutable_spec()->set_max_size("1MB");
    TrimManifest(manifest, 1'000'000 - bytes);
    return manifest.review();
  };
  EXPECT_EQ(trimmed_to(whole.ByteSizeLong() + 300).heads_size(), 1);
  const v1::Review without_plots = trimmed_to(whole.ByteSizeLong() - 500);
  EXPECT_EQ(without_plots.heads_size(), 0);
  EXPECT_EQ(without_plots.importances_size(), 4);
  EXPECT_EQ(trimmed_to(100).importances_size(), 0);
}

}  // namespace
}  // namespace accrete
