// Runs the commands at the top of each example, and what a user would do next.

#include <filesystem>
#include <nlohmann/json.hpp>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/end_to_end/program.h"
#include "tests/support/signals.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::StartsWith;

class ExamplesTest : public testing::Test {
 protected:
  ExamplesTest() {
    std::filesystem::copy(ACCRETE_SOURCES "/examples", folder_ / "examples");
    folder_.Write("train.csv", HousesCsv(90));
    folder_.Write("last_year.csv", HousesCsv(90, 2));
    folder_.Write("recent.csv", HousesCsv(60, 3));
    folder_.Write("stars.jsonl", LightCurves(60));
    WritePictures();
    folder_.Write("boston.csv", Lines("x,MEDV", 40, [](int row) {
                    return absl::StrCat(std::log1p(row), ",", std::log1p(row * row % 50));
                  }));
  }

  // Thirty pictures of 6 by 6, of three classes.
  void WritePictures() {
    std::string images("\0\0\x08\x03\0\0\0\x1e\0\0\0\x06\0\0\0\x06", 16);
    std::string labels("\0\0\x08\x01\0\0\0\x1e", 8);
    for (int row = 0; row < 30; ++row) {
      labels += static_cast<char>(row % 3);
      for (int pixel = 0; pixel < 36; ++pixel)
        images += static_cast<char>(pixel / 12 == row % 3 ? 100 + row : pixel);
    }
    folder_.Write("train-images-idx3-ubyte.gz", images);
    folder_.Write("train-labels-idx1-ubyte.gz", labels);
  }

  // Leaves model.accrete, and gives the files that it was fitted on.
  std::string Run(const std::string& example) {
    std::string table;
    for (absl::string_view line : absl::StrSplit(folder_.Read("examples/" + example), '\n')) {
      if (!absl::ConsumePrefix(&line, "#   accrete ")) continue;
      const std::string command =
          absl::StrReplaceAll(line, {{"submit", "fit"}, {"COLUMN", "price"}});
      Succeed(folder_, command);
      const size_t first = command.find(' ') + 1;
      table = command.substr(first, command.find(" --") - first);
    }
    return table;
  }

  double Rmse(const std::string& model) {
    return json::parse(Succeed(folder_, "evaluate --json " + model + " recent.csv").out)["rmse"];
  }

  Scratch folder_;
};

std::vector<std::string> ListExamples() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(ACCRETE_SOURCES "/examples"))
    names.push_back(entry.path().stem());
  std::ranges::sort(names);
  return names;
}

class EveryExample : public ExamplesTest, public testing::WithParamInterface<std::string> {};

TEST_P(EveryExample, TrainsAllItsSubnetworksAndPredicts) {
  const std::string table = Run(GetParam() + ".yaml");
  const json model = json::parse(Succeed(folder_, "inspect --json model.accrete").out);
  for (const json& iteration : model["iterations"]) {
    for (const json& one : iteration["subnetworks"])
      EXPECT_TRUE(one["failure"].get<std::string>().empty() || one["skipped"] || one["dropped"])
          << one["failure"];
  }
  EXPECT_THAT(Succeed(folder_, "inspect model.accrete").out, HasSubstr("Ensemble of"));
  EXPECT_THAT(Succeed(folder_, "predict model.accrete " + table).out,
              testing::AllOf(HasSubstr("prediction"), testing::Not(HasSubstr("nan"))));
  Succeed(folder_, "evaluate model.accrete " + table);
  const bool is_validated = model["split"]["kind"] == "VALIDATION_FILE";
  Succeed(folder_, "fit " + table + " --like model.accrete --out next" +
                       (is_validated ? " --validation recent.csv" : ""));
  Succeed(folder_, "evaluate next --against model.accrete " + table);
}

INSTANTIATE_TEST_SUITE_P(Examples, EveryExample, testing::ValuesIn(ListExamples()),
                         [](const auto& example) { return example.param; });

TEST_F(ExamplesTest, SeveralHeadsNameTheirColumnsAndScores) {
  Run("heads.yaml");
  EXPECT_THAT(Succeed(folder_, "predict model.accrete recent.csv").out,
              StartsWith("price_prediction,range_prediction,range_quantile_0.05,range_quantile_0.5,"
                         "range_quantile_0.95,sold_prediction,sold_proba_no,sold_proba_yes,"
                         "visits_prediction,amenities_prediction,amenities_proba_garden,"
                         "amenities_proba_metro\n"));
  const json heads =
      json::parse(Succeed(folder_, "evaluate --json model.accrete recent.csv").out)["heads"];
  EXPECT_GT(heads["sold"]["auc"], 0.7);
  EXPECT_LT(heads["range"]["pinball"], heads["range"]["prior"]["pinball"]);
}

TEST_F(ExamplesTest, AStateFolderKeepsAStepBudgetAndLetsItBeRaised) {
  const auto iterations = [&](int steps, const std::string& flags) {
    folder_.Write(
        "spec.yaml",
        absl::StrCat("{generator: simple_dnn, max_iteration_steps: 10, max_steps: ", steps, "}"));
    Succeed(folder_, "fit train.csv --label price --spec spec.yaml --state s --out m" + flags);
    return json::parse(Succeed(folder_, "inspect --json m").out)["iterations"].size();
  };
  EXPECT_EQ(iterations(20, ""), 2);
  EXPECT_EQ(iterations(20, " --iterations 5"), 2);
  EXPECT_EQ(iterations(40, ""), 4);
}

TEST_F(ExamplesTest, InspectGivesTheListThatReplaysASearch) {
  Run("replay.yaml");
  EXPECT_THAT(Succeed(folder_, "inspect model.accrete").out, HasSubstr("replay: [1, 0, 2]"));
}

TEST_F(ExamplesTest, AnEarlierModelIsCarriedWholeAndOnlyWinningPredictionsAreNeeded) {
  Succeed(folder_, "fit last_year.csv --label price --iterations 1 --ignore appraisal --out old");
  const double rmse = Rmse("old");
  folder_.Write(
      "spec.yaml",
      "{iterations: 2, force_grow: true, ensemblers: mean, generator: {pool: {builders: {old: "
      "{predictions: {model: old, rows_are_new: true}}, bad: {predictions: {columns: appraisal, "
      "rows_are_new: true}}}}}, replay: [0, 1]}");
  Succeed(folder_, "fit train.csv --label price --spec spec.yaml --out new");
  EXPECT_LT(folder_.Read("new").size(), 1.5 * folder_.Read("old").size());
  EXPECT_THAT(Accrete(folder_, "fit train.csv --label district --spec spec.yaml").err,
              HasSubstr("needs as many `columns`"));
  std::filesystem::remove(folder_ / "old");
  folder_.Write("recent.csv",
                absl::StrReplaceAll(folder_.Read("recent.csv"), {{"appraisal", "other"}}));
  EXPECT_NEAR(Rmse("new"), rmse, 1e-4 * rmse);
}

TEST_F(ExamplesTest, AColumnOfProbabilitiesComesOutAsItWentInAndNoOtherMemberSeesIt) {
  folder_.Write("p.csv", Lines("x,p,y", 80, [](int row) {
                  return absl::StrCat(row * 37 % 11, row % 4 == 0 ? ",0.75,yes" : ",0.125,no");
                }));
  folder_.Write(
      "spec.yaml",
      "{iterations: 1, ensemblers: mean, generator: {pool: {builders: {trees: {boosted_trees: "
      "{}}, given: {predictions: {columns: p, rows_are_new: true}}}}}}");
  Succeed(folder_, "fit p.csv --label y --spec spec.yaml --out m");
  folder_.Write("new.csv", "x,p\n1,0.9\n1,\n");
  Succeed(folder_, "predict m new.csv --out p.jsonl");
  const std::vector<std::string> rows = absl::StrSplit(folder_.Read("p.jsonl"), '\n');
  EXPECT_NEAR(json::parse(rows[0])["proba_yes"], 0.9, 1e-6);
  EXPECT_NEAR(json::parse(rows[1])["proba_yes"], 0.25, 1e-6);

  folder_.Write("p.csv", folder_.Read("p.csv") + "1,75,yes\n");
  EXPECT_THAT(Accrete(folder_, "fit p.csv --label y --spec spec.yaml").err,
              HasSubstr("line 82, column 'p': a prediction for 'y' must be a probability"));
}

}  // namespace
}  // namespace accrete
