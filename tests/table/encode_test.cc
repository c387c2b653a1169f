#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"

#include "table/encode/category_features.h"
#include "table/encode/net_inputs.h"
#include "table/encode/shared_features.h"
#include "table/encode/tree_inputs.h"

#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::IsNan;

std::vector<float> Feature(const Matrix<float>& features, size_t place) {
  std::vector<float> values(features.rows());
  for (size_t row = 0; row < features.rows(); ++row) values[row] = features[row][place];
  return values;
}

// The training rows' features, and the bytes that a model would store of them.
struct Fitted {
  Matrix<float> training;
  std::string stored;
};

Fitted Describe(const FeatureList& features, const Dataset& dataset, Rows rows) {
  Fitted fitted{features.Gather(dataset.table, rows)};
  for (const Blob& feature : features.Serialize()) absl::StrAppend(&fitted.stored, feature.bytes());
  return fitted;
}

Fitted FitForTrees(const Dataset& dataset, Rows rows, const TreeInputOptions& options) {
  FeatureStore store(dataset);
  return Describe(FitTreeInputs(store, rows, options), dataset, rows);
}

NetInputs FitForNets(const Dataset& dataset, Rows rows, const NetInputOptions& options) {
  FeatureStore store(dataset);
  return FitNetInputs(store, rows, options);
}

TEST(NetInputs, ScaleRobustlyAndFlagGaps) {
  const Dataset dataset =
      DatasetOf("x,y\n1000000001,0\n1000000002,1\n1000000003,0\n1000000004,1\n1e300,0\n,1\n");
  const std::vector<Row> rows = RowRange(0, 6);
  const Matrix<float> features =
      FitForNets(dataset, rows, {16}).features.Gather(dataset.table, rows);
  EXPECT_THAT(Feature(features, 0), ElementsAre(FloatNear(-0.949, 1e-3), FloatNear(-0.493, 1e-3), 0,
                                                FloatNear(0.493, 1e-3), FloatNear(3, 1e-3), 0));
  EXPECT_THAT(Feature(features, 1), ElementsAre(0, 0, 0, 0, 0, 1));
}

TEST(NetInputs, RankASkewedColumnEvenly) {
  const Dataset dataset = DatasetOf(Lines(
      "x,y", 1001, [](int row) { return absl::StrCat(std::exp(row / 100.0), ",", row % 2); }));
  const std::vector<Row> rows = RowRange(0, 1001);
  const std::vector<float> ranks =
      Feature(FitForNets(dataset, rows, {16, true}).features.Gather(dataset.table, rows), 0);
  EXPECT_TRUE(std::ranges::is_sorted(ranks));
  EXPECT_THAT((std::vector{ranks[250], ranks[500], ranks[750]}),
              ElementsAre(FloatNear(-0.5, 0.03), FloatNear(0, 0.03), FloatNear(0.5, 0.03)));
}

TEST(FeatureStore, MakesEachFormOnceAndTextsOncePerFold) {
  const Dataset dataset = DatasetOf(SampleCsv(v1::Head::BINARY, 100));
  FeatureStore store(dataset);
  EXPECT_EQ(&store.Binned(8), &store.Binned(8));
  EXPECT_NE(&store.Binned(8), &store.Binned(9));
  EXPECT_EQ(&store.Texts(RowRange(0, 50)), &store.Texts(RowRange(0, 50)));
  EXPECT_NE(&store.Texts(RowRange(0, 50)), &store.Texts(RowRange(1, 51)));
}

TEST(SharedFeatures, ComputeWhatMembersShareOnce) {
  const Dataset dataset = DatasetOf(SampleCsv(v1::Head::BINARY, 100));
  SharedFeatures shared(dataset.schema);
  EXPECT_THAT(Must(shared.Add(Indicators(2, 2).Serialize())), ElementsAre(0, 1));
  EXPECT_THAT(Must(shared.Add(Indicators(3, 1).Serialize())), ElementsAre(2));
  EXPECT_THAT(Must(shared.Add(Indicators(2, 3).Serialize())), ElementsAre(0, 1, 3));
  EXPECT_EQ(shared.Encode(dataset.table, RowRange(0, 5), 16).rows(), 4);
  EXPECT_TRUE(Refused(shared.Add(Indicators(0, 1).Serialize()), "does not fit"));
}

TEST(Crosses, HideEachRowsLabelFromItsOwnValue) {
  Dataset dataset = DatasetOf(SampleCsv(v1::Head::BINARY, 600));
  const std::vector<Row> rows = RowRange(0, 500);
  const auto fit = [&] {
    const CrossFitting fitting(dataset, rows, 0);
    return Describe(FitCrossMeans(fitting, fitting.Quantities(1), 2, 3), dataset, rows);
  };
  const Fitted before = fit();
  dataset.targets.labels[0] = 1 - dataset.targets.labels[0];
  const Fitted after = fit();
  EXPECT_NE(after.stored, before.stored);
  EXPECT_EQ(after.training[0][0], before.training[0][0]);
}

TEST(NetInputs, EmbedOnlyColumnsWithManyCategories) {
  const NetInputs inputs =
      FitForNets(DatasetOf(SampleCsv(v1::Head::BINARY, 600)), RowRange(0, 600), {16});
  EXPECT_EQ(inputs.numbers, 2);
  EXPECT_EQ(inputs.flags, 1 + 3);
  EXPECT_THAT(inputs.code_sizes, ElementsAre(30 + 1));
}

TEST(TreeInputs, KeepOrderBeyondAFloatsPrecisionAndRange) {
  const Dataset dataset =
      DatasetOf("x,y\n1000000002,0\n1000000001,1\ninf,0\n1e300,1\n-inf,0\n,1\n");
  EXPECT_THAT(Feature(FitForTrees(dataset, RowRange(0, 6), {255, 8}).training, 0),
              ElementsAre(2, 1, 4, 3, 0, IsNan()));
}

TEST(TreeInputs, UseEveryBinAndNoMore) {
  const Dataset dataset = DatasetOf(SampleCsv(v1::Head::BINARY, 600));
  const std::vector<float> bins =
      Feature(FitForTrees(dataset, RowRange(0, 600), {10, 8}).training, 0);
  for (int bin = 0; bin < 10; ++bin) EXPECT_EQ(std::ranges::count(bins, bin), 60);
}

TEST(TreeInputs, HideEachRowsLabelFromItsOwnFeaturesAndNeverReadHeldOutLabels) {
  Dataset dataset = DatasetOf(SampleCsv(v1::Head::BINARY, 200));
  const std::vector<Row> rows = RowRange(0, 150);
  const Fitted before = FitForTrees(dataset, rows, {255, 0});
  dataset.targets.labels[199] = 1 - dataset.targets.labels[199];
  EXPECT_EQ(FitForTrees(dataset, rows, {255, 0}).stored, before.stored);

  dataset.targets.labels[0] = 1 - dataset.targets.labels[0];
  const Fitted after = FitForTrees(dataset, rows, {255, 0});
  EXPECT_NE(Feature(after.training, 3), Feature(before.training, 3));
  EXPECT_EQ(after.training[0][3], before.training[0][3]);
}

TEST(TextFeatures, HideEachRowsLabelFromItsOwnScoreAndNeverReadHeldOutLabels) {
  Dataset dataset = DatasetOf(Lines("t,y", 100, [](int row) {
    return absl::StrCat("item ", row, row % 2 == 0 ? " is good," : " is poor,", row % 2);
  }));
  const std::vector<Row> rows = RowRange(0, 80);
  const Fitted before = FitForTrees(dataset, rows, {255, 0});
  EXPECT_GT(before.training[0][1] - before.training[1][1], 0.5);
  dataset.targets.labels[99] = 0;
  EXPECT_EQ(FitForTrees(dataset, rows, {255, 0}).stored, before.stored);
  dataset.targets.labels[0] = 1;
  const Fitted after = FitForTrees(dataset, rows, {255, 0});
  EXPECT_NE(Feature(after.training, 1), Feature(before.training, 1));
  EXPECT_EQ(after.training[0][1], before.training[0][1]);
}

}  // namespace

}  // namespace accrete
