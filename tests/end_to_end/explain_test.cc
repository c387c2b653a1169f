#include <csignal>
#include <nlohmann/json.hpp>

#include "absl/strings/str_replace.h"
#include "tests/end_to_end/program.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::StartsWith;

class ExplainTest : public testing::Test {
 protected:
  ExplainTest() {
    folder_.Write("train.csv", SampleCsv(v1::Head::BINARY, 400));
    folder_.Write("new.csv", SampleCsv(v1::Head::BINARY, 100, 2));
    folder_.Write("spec.yaml",
                  "folds: 2\ngenerator: {pool: {builders: [{boosted_trees: {rounds: 20, "
                  "learning_rate: 0.3}}]}}");
  }

  void Fit(const std::string& table = "train.csv") {
    Succeed(folder_, "fit " + table + " --label y --spec spec.yaml --iterations 1 --out model");
  }

  Scratch folder_;
};

TEST_F(ExplainTest, ListsImportancesFromTheModelAloneOrFromGivenRows) {
  Fit();
  const Outcome stored = Succeed(folder_, "explain model");
  EXPECT_THAT(stored.out, StartsWith("column,importance,standard_error\na,"));
  EXPECT_THAT(stored.err, HasSubstr("held-out rows"));
  const Outcome given = Succeed(folder_, "explain model new.csv --importance");
  EXPECT_THAT(given.out, StartsWith("column,importance,standard_error\na,"));
  EXPECT_THAT(given.err, HasSubstr("100 given rows"));
}

TEST_F(ExplainTest, SplitsEachRowsAnswer) {
  Fit();
  EXPECT_THAT(Succeed(folder_, "explain model new.csv").out,
              StartsWith("class,base,a,b,colour,shop\n"));
  const std::vector<json> predictions = RowsFrom(folder_, "predict model new.csv");
  const std::vector<json> explained = RowsFrom(folder_, "explain model new.csv");
  ASSERT_EQ(explained.size(), 100);
  for (size_t row = 0; row < explained.size(); ++row) {
    const std::string predicted = predictions[row]["prediction"];
    EXPECT_EQ(explained[row]["class"], predicted);
    double logit = 0;
    for (const json& cell : explained[row]) logit += cell.is_number() ? cell.get<double>() : 0;
    EXPECT_NEAR(1 / (1 + std::exp(-logit)), predictions[row]["proba_" + predicted], 1e-12);
  }
}

TEST_F(ExplainTest, KeepsAwkwardNamesApartAndAsText) {
  folder_.Write("odd.csv",
                absl::StrReplaceAll(SampleCsv(v1::Head::BINARY, 200),
                                    {{"a,b,colour,", "base,class,=SUM(1),"}, {"yes", "@yes"}}));
  Fit("odd.csv");
  const std::string out = Succeed(folder_, "explain model odd.csv --class @yes").out;
  EXPECT_THAT(out, StartsWith("class,base,base_input,class_input,'=SUM(1),shop\n'@yes,"));
  EXPECT_THAT(Succeed(folder_, "explain model").out, HasSubstr("\n'=SUM(1),"));
}

TEST_F(ExplainTest, CreditsTheColumnsOfAnEarlierModelThatIsAMember) {
  Fit();
  folder_.Write("on.yaml", R"(
folds: 2
ignore: a
positive: "no"
strategies: all
ensemblers: mean
generator: {pool: {builders: [{name: old, predictions: {model: model, rows_are_new: true}}, {net: {}}]}})");
  Succeed(folder_, "fit new.csv --label y --spec on.yaml --iterations 1 --out later");
  const std::vector<json> earlier = RowsFrom(folder_, "explain model new.csv --class yes");
  const std::vector<json> later = RowsFrom(folder_, "explain later new.csv --class yes");
  for (size_t row = 0; row < later.size(); ++row) {
    EXPECT_NEAR(later[row]["a"], earlier[row]["a"].get<double>() / 2, 1e-5);
    EXPECT_NEAR(later[row]["base"], later[0]["base"], 1e-5);
  }
  EXPECT_EQ(RowsFrom(folder_, "explain later")[0]["column"], "old");
  const json head = json::parse(Succeed(folder_, "inspect later --json").out)["review"]["heads"][0];
  EXPECT_TRUE(head.value("dependences", json::array()).empty());
}

TEST_F(ExplainTest, HasImportancesAfterAnInterruptedFit) {
  const auto fit =
      Start(folder_, "fit train.csv --label y --spec spec.yaml --iterations 100000 --out model");
  fit->AwaitOutput("iteration 1 ");
  fit->Signal(SIGINT);
  ASSERT_EQ(fit->Wait().status, 0);
  EXPECT_GT(RowsFrom(folder_, "explain model")[0]["importance"], 0.1);
}

TEST_F(ExplainTest, RefusesWithTheWayOut) {
  Fit();
  ExpectRefusal(folder_, "explain " ACCRETE_SOURCES "/tests/data/format-4.accrete",
                "ROWS.csv --importance");
  ExpectRefusal(folder_, "explain model new.csv --out new.csv", "--out");
  ExpectRefusal(folder_, "report model --out model", "--out");
  ExpectRefusal(folder_, "explain model --class yes", "ROWS");
  folder_.Write("short.csv", "a,b,colour\n1,2,red\n");
  ExpectRefusal(folder_, "explain model short.csv", "'shop'");
  folder_.Write("unlabelled.csv", "a,b,colour,shop\n1,2,red,s1\n");
  ExpectRefusal(folder_, "explain model unlabelled.csv --importance", "'y'");
}

}  // namespace
}  // namespace accrete
