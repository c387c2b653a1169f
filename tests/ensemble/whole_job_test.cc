// Whole jobs, for what the search does about bounds and about rows that no fold trains on.

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "ensemble/model/model.h"
#include "ensemble/search/bounds.h"
#include "table/read/csv.h"
#include "table/schema/columns.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using absl::StrCat;

TEST(DefaultSize, GrowsWithTheTimeAndTheTableAndIsOnlyThePortfolios) {
  TableShape shape = ShapeOf(HeaderOf(DatasetOf(SampleCsv(v1::Head::BINARY, 100))));
  const auto megabytes = [&](const std::string& spec) {
    return static_cast<double>(MemberBounds(Spec(spec), shape).bytes()) / 1e6;
  };
  EXPECT_NEAR(megabytes("time: 6s"), 49, 0.1);
  EXPECT_NEAR(megabytes("time: 4m"), 98, 0.1);
  EXPECT_EQ(megabytes("generator: simple_dnn"), 0);
  for (int i = 0; i < 30; ++i) shape.schema.add_columns()->set_type(v1::Column::TEXT);
  EXPECT_GT(megabytes("time: 6s"), 200);
}

TEST(BoundedJob, GetsFewerFoldsUnlessTheSpecNamesThem) {
  const std::string csv = SampleCsv(v1::Head::BINARY, 300);
  EXPECT_EQ(DatasetOf(csv, "max_size: 5MB").split.folds(), 8);
  EXPECT_EQ(DatasetOf(csv, "max_size: 1MB").split.folds(), 4);
  EXPECT_EQ(DatasetOf(csv, "max_latency: 60us").split.folds(), 2);
  EXPECT_EQ(DatasetOf(csv, "{max_latency: 60us, folds: 5}").split.folds(), 5);
}

TEST(BoundedJob, StaysWithinItsSizeAndLatencyAndStillLearns) {
  const std::string csv = SampleCsv(v1::Head::REGRESSION, 300);
  const std::string job = "folds: 2\niterations: 3\n";
  const ModelFile free = RunJob(csv, job);
  const ModelFile small = RunJob(csv, job + "max_size: 20kB");
  const ModelFile quick = RunJob(csv, job + "max_latency: 20us");
  EXPECT_GT(PackModel(free).size(), 100'000);
  EXPECT_LE(PackModel(small).size(), 20'000);
  EXPECT_GT(FinalWinner(free).cost().latency(), 40e-6);
  EXPECT_LE(FinalWinner(quick).cost().latency(), 20e-6);
  EXPECT_LT(FinalWinner(small).evaluation().loss(), 0.3);
  EXPECT_LT(FinalWinner(quick).evaluation().loss(), 0.3);
}

TEST(BoundedJob, StopsGrowingAtItsSizeAndTrimsItsReportsToFit) {
  const ModelFile model = RunJob(SampleCsv(v1::Head::REGRESSION, 200), R"(
folds: 2
iterations: 25
force_grow: true
max_size: 16kB
generator: {pool: {builders: {name: n, net: {hidden: [4], epochs: 2}}}})");
  EXPECT_LE(PackModel(model).size(), 16'000);
  EXPECT_GT(model.manifest.members_size(), 1);
  EXPECT_LT(model.manifest.iterations_size(), 25);
  EXPECT_EQ(model.manifest.iterations().rbegin()->iteration(), 24);
}

TEST(BoundedJob, FailsWithTheCauseIfNothingFits) {
  EXPECT_THAT([] { RunJob(SampleCsv(v1::Head::BINARY, 100), "{iterations: 2, max_size: 2kB}"); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("--max-size")));
}

class Refit : public testing::TestWithParam<const char*> {};

TEST_P(Refit, LearnsWhatOnlyTheHeldOutRowsShow) {
  // A new kind of shop opens just as the held-out rows begin.
  const std::string csv = Lines("t,a,shop,y", 1000, [](int row) {
    const double a = Random(row).Normal();
    const bool is_new = row >= 800 && row % 8 == 0;
    return StrCat(row, ",", a, is_new ? ",new," : ",old,", 3 * a + (is_new ? 4 : 0));
  });
  const ModelFile file = RunJob(
      csv, StrCat("{iterations: 1, order_by: t, ignore: t, generator: {pool: {builders: {name: m, ",
                  GetParam(), "}}}}"));
  EXPECT_TRUE(file.manifest.members(0).refitted());
  const Model model = Must(Model::Load(file));
  const Matrix<double> predictions = model.Predict(
      Must(ApplySchema(model.schema(), Must(ParseCsv("a,shop\n0,old\n0,new\n")), RowRange(0, 2))));
  EXPECT_GT(predictions[1][0] - predictions[0][0], 2);
  // The score is still that of the member that had not seen those rows.
  EXPECT_GT(FinalWinner(file).evaluation().scores(0).value(), 1.2);
}

INSTANTIATE_TEST_SUITE_P(
    Every, Refit,
    testing::Values("boosted_trees: {learning_rate: 0.2}", "extra_trees: {features_per_split: 1}",
                    "net: {batch_size: 32, optimizer: {learning_rate: 0.05}}"));

}  // namespace
}  // namespace accrete
