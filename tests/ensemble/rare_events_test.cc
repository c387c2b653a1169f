#include "table/split/rare_events.h"

#include <cmath>
#include <numeric>

#include "base/random.h"
#include "ensemble/mixing/row_sample.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using absl::StrCat;
using testing::Contains;
using testing::HasSubstr;

double TrueChance(int x) { return 0.002 * std::exp(x); }

std::string RareCsv(int rows) {
  Random random(1);
  return Lines("x,y", rows, [&](int row) {
    return StrCat(row % 4, ",", random.Uniform() < TrueChance(row % 4) ? 1 : 0);
  });
}

double EventShare(const Targets& targets) {
  return std::inner_product(targets.labels.begin(), targets.labels.end(), targets.weights.begin(),
                            0.0) /
         std::reduce(targets.weights.begin(), targets.weights.end());
}

class SampledFamily : public testing::TestWithParam<std::string> {};

// With even weights, nothing after training could put the rate right.
TEST_P(SampledFamily, KeepsTheTrueProbabilities) {
  const ModelFile model = RunJob(RareCsv(60'000),
                                 "{folds: 2, iterations: 1, ensemblers: mean, generator: {pool: "
                                 "{builders: {only: {max_rows: 2000, " +
                                     GetParam() + "}}}}}");
  const Matrix<double> chances = PredictionsOf(model, "x\n2\n3\n");
  EXPECT_NEAR(chances[0][1] / TrueChance(2), 1, 0.2);
  EXPECT_NEAR(chances[1][1] / TrueChance(3), 1, 0.2);
}

INSTANTIATE_TEST_SUITE_P(RareEvents, SampledFamily,
                         testing::Values("net: {hidden: 8, batch_size: 32}",
                                         "boosted_trees: {learning_rate: 0.2}", "extra_trees: {}"));

TEST(RareEvents, AreAllInASampleWhosePriorSaysSo) {
  const Dataset dataset = DatasetOf(RareCsv(20'000));
  const ClassSample sample =
      SampleSparingRareClasses(dataset, dataset.head, RowRange(0, 20'000), 2000, 0);
  const Targets sampled = dataset.targets.Select(sample.rows);
  EXPECT_EQ(sample.rows.size(), 2000);
  EXPECT_EQ(std::ranges::count(sampled.labels, 1), std::ranges::count(dataset.targets.labels, 1));
  EXPECT_NEAR(sample.head->class_shares(1), EventShare(sampled), 1e-9);
}

TEST(RareEvents, OfALargeTableAreAllScoredBesideAWeightedSampleOfTheRest) {
  const Dataset dataset =
      Must(UnpackDataset(PackDataset(DatasetOf(RareCsv(1'000'000), "time: 10s"))));
  EXPECT_GT(dataset.split.folds(), 1);
  EXPECT_LT(dataset.split.held_out_rows(), 500'000);
  for (const size_t most : {size_t{50'000}, SIZE_MAX}) {
    const Targets scored = RowSample(dataset, v1::MixingSpec::HELD_OUT, most).targets();
    EXPECT_EQ(std::ranges::count(scored.labels, 1), std::ranges::count(dataset.targets.labels, 1));
    EXPECT_NEAR(EventShare(scored) / dataset.head.class_shares(1), 1, 0.02);
  }
}

TEST(RareEvents, GetABiasThatWeightsCannotGive) {
  const std::string csv = RareCsv(40'000);
  std::string rated = "x,p,y\n";
  const Dataset dataset = DatasetOf(csv);
  for (Row row = 0; row < dataset.table.rows; ++row)
    absl::StrAppend(&rated, row % 3, ",", TrueChance(static_cast<int>(row % 4)) / 2, ",",
                    dataset.targets.labels[row], "\n");
  const ModelFile model = RunJob(rated,
                                 "{folds: 2, iterations: 1, generator: {pool: {builders: {p: "
                                 "{predictions: {columns: p, rows_are_new: true}}}}}}");
  const Matrix<double> chances = PredictionsOf(model, rated);
  double mean = 0;
  for (size_t row = 0; row < chances.rows(); ++row)
    mean += chances[row][1] / static_cast<double>(chances.rows());
  EXPECT_NEAR(mean / dataset.head.class_shares(1), 1, 0.04);
}

std::string FewEventsCsv(int every) {
  return Lines("x,g,y", 300, [&](int row) {
    return StrCat(row, ",g", row / 10, ",", row % every < 2 ? "fraud" : "ok");
  });
}

TEST(Folds, EachGetAnEventOrAreFewer) {
  for (const auto& [spec, folds] :
       {std::pair("", 6), {"group: g", 3}, {"folds: 1", 1}, {"{folds: 1, group: g}", 1}}) {
    const PreparedDataset prepared = Must(Prepare(FewEventsCsv(100), spec));
    const Dataset& dataset = prepared.dataset;
    EXPECT_EQ(dataset.split.folds(), folds);
    for (int fold = 0; fold < dataset.split.folds(); ++fold) {
      EXPECT_THAT(dataset.targets.Select(dataset.folds.HeldOut(fold)).labels, Contains(0));
      EXPECT_THAT(dataset.targets.Select(dataset.folds.Training(fold)).labels, Contains(0));
    }
    if (folds > 1) {
      EXPECT_THAT(prepared.notes,
                  Contains(HasSubstr(StrCat("so there are ", folds, " folds and not 8"))));
    }
  }
}

TEST(Folds, ThatCannotGetAnEventSayWhy) {
  const std::string csv = FewEventsCsv(1000);
  EXPECT_THAT(Must(Prepare(csv, "group: g")).notes,
              Contains(HasSubstr("'fraud' occurs in only 1 group")));
  EXPECT_THAT(Must(Prepare(csv, "order_by: x")).notes,
              Contains(HasSubstr("no 'fraud' among the latest rows")));
  EXPECT_TRUE(Refused(Prepare(csv, "{order_by: x, metric: auc}"),
                      "cannot fit for auc: there is no 'fraud'"));
}

}  // namespace

}  // namespace accrete
