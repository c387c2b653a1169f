#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"

#include "table/encode/encoder.h"
#include "table/encode/net_inputs.h"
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

TEST(NetInputs, ScaleRobustlyAndFlagGaps) {
  const Dataset dataset =
      DatasetOf("x,y\n1000000001,0\n1000000002,1\n1000000003,0\n1000000004,1\n1e300,0\n,1\n");
  const std::vector<Row> rows = RowRange(0, 6);
  const NetInputs inputs = FitNetInputs(dataset, rows, 16);
  const Matrix<float> features = Encode(inputs.encoder, dataset.table, rows);
  EXPECT_THAT(Feature(features, 0), ElementsAre(FloatNear(-0.949, 1e-3), FloatNear(-0.493, 1e-3), 0,
                                                FloatNear(0.493, 1e-3), FloatNear(3, 1e-3), 0));
  EXPECT_THAT(Feature(features, 1), ElementsAre(0, 0, 0, 0, 0, 1));
}

TEST(NetInputs, EmbedOnlyColumnsWithManyCategories) {
  const NetInputs inputs =
      FitNetInputs(DatasetOf(SampleCsv(v1::Head::BINARY, 600)), RowRange(0, 600), 16);
  EXPECT_EQ(inputs.numbers, 2);
  EXPECT_EQ(inputs.flags, 1 + 3);
  EXPECT_THAT(inputs.code_sizes, ElementsAre(30 + 1));
}

TEST(TreeInputs, KeepOrderBeyondAFloatsPrecisionAndRange) {
  const Dataset dataset =
      DatasetOf("x,y\n1000000002,0\n1000000001,1\ninf,0\n1e300,1\n-inf,0\n,1\n");
  EXPECT_THAT(Feature(FitTreeInputs(dataset, RowRange(0, 6), {255, 8}).training, 0),
              ElementsAre(2, 1, 4, 3, 0, IsNan()));
}

TEST(TreeInputs, UseEveryBinAndNoMore) {
  const Dataset dataset = DatasetOf(SampleCsv(v1::Head::BINARY, 600));
  const std::vector<float> bins =
      Feature(FitTreeInputs(dataset, RowRange(0, 600), {10, 8}).training, 0);
  for (int bin = 0; bin < 10; ++bin) EXPECT_EQ(std::ranges::count(bins, bin), 60);
}

TEST(TreeInputs, HideEachRowsLabelFromItsOwnFeaturesAndNeverReadHeldOutLabels) {
  Dataset dataset = DatasetOf(SampleCsv(v1::Head::BINARY, 200));
  const std::vector<Row> rows = RowRange(0, 150);
  const TreeInputs before = FitTreeInputs(dataset, rows, {255, 0});
  dataset.targets.labels[199] = 1 - dataset.targets.labels[199];
  EXPECT_EQ(FitTreeInputs(dataset, rows, {255, 0}).encoder.DebugString(),
            before.encoder.DebugString());

  dataset.targets.labels[0] = 1 - dataset.targets.labels[0];
  const TreeInputs after = FitTreeInputs(dataset, rows, {255, 0});
  EXPECT_NE(Feature(after.training, 3), Feature(before.training, 3));
  EXPECT_EQ(after.training[0][3], before.training[0][3]);
}

TEST(TextFeatures, HideEachRowsLabelFromItsOwnScoreAndNeverReadHeldOutLabels) {
  Dataset dataset = DatasetOf(Lines("t,y", 100, [](int row) {
    return absl::StrCat("item ", row, row % 2 == 0 ? " is good," : " is poor,", row % 2);
  }));
  const std::vector<Row> rows = RowRange(0, 80);
  const TreeInputs before = FitTreeInputs(dataset, rows, {255, 0});
  EXPECT_GT(before.training[0][1] - before.training[1][1], 0.5);
  dataset.targets.labels[99] = 0;
  EXPECT_EQ(FitTreeInputs(dataset, rows, {255, 0}).encoder.DebugString(),
            before.encoder.DebugString());
  dataset.targets.labels[0] = 1;
  const TreeInputs after = FitTreeInputs(dataset, rows, {255, 0});
  EXPECT_NE(Feature(after.training, 1), Feature(before.training, 1));
  EXPECT_EQ(after.training[0][1], before.training[0][1]);
}

}  // namespace

}  // namespace accrete
