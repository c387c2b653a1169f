#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "table/encode/encoder.h"
#include "table/encode/net_inputs.h"
#include "table/encode/tree_inputs.h"
#include "table/split/folds.h"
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

TEST(Folds, HoldEachRowOutOnceAndShareEveryClassEvenly) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    Targets targets;
    for (size_t row = 10 + random.Below(200); row > 0; --row) {
      targets.labels.push_back(std::floor(std::pow(random.Uniform(), 3) * 5));
      targets.weights.push_back(1);
    }
    const Folds folds(targets, ChooseSplit(Spec(absl::StrCat("seed: ", seed)), targets.size()));
    std::vector<Row> all;
    for (int fold = 0; fold < folds.count(); ++fold) {
      const std::vector<Row> rows = folds.HeldOut(fold);
      all.insert(all.end(), rows.begin(), rows.end());
      EXPECT_EQ(rows.size() + folds.Training(fold).size(), targets.size());
      for (int label = 0; label < 5; ++label) {
        const auto share =
            static_cast<double>(std::ranges::count(targets.labels, label)) / folds.count();
        EXPECT_NEAR(std::ranges::count(targets.Select(rows).labels, label), share, 1.75) << seed;
      }
    }
    std::ranges::sort(all);
    EXPECT_EQ(all, RowRange(0, targets.size()));
  }
}

TEST(Folds, AreNoMoreThanTheRows) { EXPECT_EQ(ChooseSplit(Spec(), 3).folds(), 3); }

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

}  // namespace

}  // namespace accrete
