// The commands of a model that is fitted for a metric, retrained and compared.

#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/random.h"
#include "tests/end_to_end/program.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using absl::StrCat;
using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string ChurnCsv(int rows, uint64_t seed) {
  Random random(seed);
  return Lines("customer,calls,bill,plan,status", rows, [&](int row) {
    const double calls = random.Normal();
    const double bill = random.Normal();
    const size_t plan = random.Below(3);
    const bool leaves = 1.5 * calls + bill * bill + (plan == 0 ? 1 : 0) + random.Normal() > 3.5;
    return StrCat("c", row / 3, ",", calls, ",", bill, ",p", plan, ",", leaves ? "left" : "stayed");
  });
}

constexpr const char* kSpec = R"(
folds: 3
iterations: 2
strategies: pool
generator:
  pool:
    builders:
      net: {net: {hidden: [16], epochs: 20, batch_size: 32, optimizer: {learning_rate: 0.02}}}
      trees: {boosted_trees: {depth: 2, learning_rate: 0.3, rounds: 40, patience: 10}}
      useless: {columns: plan, net: {epochs: 1}}
)";

class MonthlyTest : public testing::Test {
 protected:
  MonthlyTest() {
    folder_.Write("jan.csv", ChurnCsv(900, 1));
    folder_.Write("feb.csv", ChurnCsv(900, 2));
    folder_.Write("spec.yaml", kSpec);
  }

  Outcome FitJanuary(const std::string& flags) {
    return Succeed(
        folder_, "fit jan.csv --label status --positive left --spec spec.yaml --out jan " + flags);
  }
  json Json(const std::string& command) {
    return json::parse(Succeed(folder_, command + " --json").out);
  }

  Scratch folder_;
};

TEST_F(MonthlyTest, TheTunedThresholdIsShownAndUsedUnlessOverridden) {
  FitJanuary("--metric cost:fp=1,fn=9 --ignore customer");
  const double threshold = Json("inspect jan")["heads"][0]["decision"]["threshold"];
  EXPECT_NEAR(threshold, 0.1, 0.04);
  EXPECT_THAT(Succeed(folder_, "inspect jan").out,
              HasSubstr(StrCat("'left' from a threshold of ", threshold, ", tuned")));
  for (const auto& [flag, bound] : {std::pair("", threshold), {" --threshold 0.8", 0.8}}) {
    Succeed(folder_, StrCat("predict jan feb.csv --out p.jsonl", flag));
    for (const json& row : ReadJsonLines(folder_, "p.jsonl"))
      ASSERT_EQ(row["prediction"], row["proba_left"] >= bound ? "left" : "stayed");
  }
  EXPECT_LT(Json("evaluate jan feb.csv")["cost"],
            Json("evaluate jan feb.csv --threshold 0.5")["cost"]);
  FitJanuary("--metric f1 --threshold 0.77");
  EXPECT_EQ(Json("evaluate jan feb.csv")["threshold"], 0.77);
}

TEST_F(MonthlyTest, HeldOutPredictionsAreInInputOrderAndGiveTheReportedScore) {
  std::vector<std::string> lines = absl::StrSplit(ChurnCsv(900, 1), '\n');
  lines[5] = "c1,0,0,p0,";
  folder_.Write("jan.csv", absl::StrJoin(lines, "\n"));
  FitJanuary("--group customer");
  const std::string without = folder_.Read("jan");
  FitJanuary("--group customer --held-out h.jsonl");
  EXPECT_EQ(folder_.Read("jan"), without);
  FitJanuary("--group customer --held-out again.jsonl --state state");
  EXPECT_EQ(folder_.Read("again.jsonl"), folder_.Read("h.jsonl"));

  const std::vector<json> rows = ReadJsonLines(folder_, "h.jsonl");
  ASSERT_EQ(rows.size(), 900);
  EXPECT_TRUE(rows[4]["fold"].is_null());
  double loss = 0;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (row == 4) continue;
    EXPECT_EQ(rows[row]["fold"], rows[row - row % 3]["fold"]);
    loss -= std::log(rows[row][lines[row + 1].ends_with("left") ? "proba_left" : "proba_stayed"]
                         .get<double>()) /
            899;
  }
  for (const json& candidate :
       Json("inspect jan")["iterations"].back()["candidates"].get<std::vector<json>>()) {
    if (candidate["included"]) {
      EXPECT_NEAR(loss, candidate["evaluation"]["loss"], 0.01 * loss);
    }
  }
}

TEST_F(MonthlyTest, HeldOutPredictionsKnowNothingOfTheirLabelsEvenAfterARefit) {
  const auto label = [](size_t row) { return DeriveSeed(7, row) % 2; };
  folder_.Write("noise.csv", Lines("t,x,y", 1000, [&](int row) {
                  return StrCat(row, ",", DeriveSeed(8, row) % 9973, ",", label(row));
                }));
  folder_.Write("spec.yaml",
                "{iterations: 1, ensemblers: mean, generator: {pool: {builders: {t: {extra_trees: "
                "{min_split_rows: 2}}}}}}");
  const Outcome fit = Succeed(
      folder_, "fit noise.csv --label y --order-by t --spec spec.yaml --held-out h.jsonl --out m");
  EXPECT_THAT(fit.err, AllOf(HasSubstr("trained again"), HasSubstr("empty for the 800 rows")));
  const std::vector<json> rows = ReadJsonLines(folder_, "h.jsonl");
  int right = 0;
  for (size_t row = 800; row < rows.size(); ++row)
    right += rows[row]["prediction"] == StrCat(label(row)) ? 1 : 0;
  EXPECT_NEAR(right, 100, 25);
  EXPECT_GT(Json("evaluate m noise.csv")["accuracy"], 0.9);

  ExpectRefusal(folder_, "fit noise.csv --label y --held-out noise.csv",
                "--held-out would replace noise.csv");
  ExpectRefusal(folder_, "fit noise.csv --label y --held-out ./same --out same",
                "place of a model");
  ExpectRefusal(folder_, "fit noise.csv --label y --held-out h.csv --validation noise.csv",
                "there are none");
}

TEST_F(MonthlyTest, LikeTakesOverEverythingTrainsOnlyTheRecipeAndSaysWhatChanged) {
  FitJanuary("--metric f1 --group customer --monotone calls:+");
  const std::vector<std::string> lines = absl::StrSplit(ChurnCsv(900, 2), '\n');
  folder_.Write(
      "feb.csv", Lines("Customer,CALLS,bill,plan,Status,agent", 900, [&](int row) {
        return StrCat(absl::StrReplaceAll(lines[row + 1], {{"p2", "gold"}}), ",a", row % 5);
      }));
  EXPECT_THAT(Succeed(folder_, "fit feb.csv --like jan --out feb").err,
              AllOf(HasSubstr("'plan' has new categories in 3"),
                    HasSubstr("Left out 'agent': not in the earlier model"),
                    HasSubstr("In 'status', 'left' is"), Not(HasSubstr("'bill' has"))));
  const json before = Json("inspect jan");
  const json after = Json("inspect feb");
  ASSERT_EQ(after["iterations"].size(), 1);
  EXPECT_EQ(after["iterations"][0]["subnetworks"].size(), before["members"].size());
  EXPECT_LT(before["members"].size(), 6);
  for (const char* key : {"metric", "classes"})
    EXPECT_EQ(after["heads"][0][key], before["heads"][0][key]);
  for (const char* key : {"kind", "folds", "column"})
    EXPECT_EQ(after["split"][key], before["split"][key]);
  EXPECT_EQ(after["schema"]["columns"][0]["monotone"], "INCREASING");
  EXPECT_THAT(after["schema"]["columns"][2]["categories"], testing::Contains("gold"));
  EXPECT_EQ(after["spec"]["time"], "");

  Succeed(folder_,
          "fit jan.csv --like feb --iterations 2 --families nets,boosted-trees --out more");
  EXPECT_EQ(Json("inspect more")["iterations"][1]["subnetworks"].size(), 3);
  ExpectRefusal(folder_, "fit feb.csv --like jan --out jan", "would replace jan");
}

TEST_F(MonthlyTest, LikeKeepsWhatItTakesOverTrueUnderOverrides) {
  FitJanuary("--metric cost:fp=1,fn=9 --ignore customer --monotone calls:+");
  folder_.Write("more.yaml", "{columns: {bill: {monotone: increasing}}, order_by: bill}");
  Succeed(folder_, "fit feb.csv --like jan --spec more.yaml --positive stayed --out feb");
  EXPECT_THAT(
      Succeed(folder_, "inspect feb").out,
      AllOf(HasSubstr("cost:fp=9,fn=1"), HasSubstr("the latest"),
            HasSubstr("'stayed' never rises as 'calls' rises, and never falls as 'bill' rises")));

  // A month with two events has two folds, and the next has three again.
  folder_.Write("thin.csv", Lines("calls,bill,plan,status", 40, [](int row) {
                  return StrCat(row, ",", row % 7, ",p", row % 3, row > 37 ? ",left" : ",stayed");
                }));
  Succeed(folder_, "fit thin.csv --like jan --out thin");
  EXPECT_EQ(Json("inspect thin")["split"]["folds"], 2);
  Succeed(folder_, "fit feb.csv --like thin --ignore customer --out full");
  EXPECT_EQ(Json("inspect full")["split"]["folds"], 3);

  Succeed(folder_, "fit jan.csv --label status --iterations 1 --ignore customer --out plain");
  EXPECT_THAT(Succeed(folder_, "fit feb.csv --like plain --metric f1 --out f1").err,
              HasSubstr("'stayed', the commoner class"));
}

TEST_F(MonthlyTest, LikeKeepsTheOrderOfColumnsAndTheSpellingOfClasses) {
  FitJanuary("--ignore customer");
  std::string saved_otherwise;
  for (const absl::string_view line :
       absl::StrSplit(folder_.Read("feb.csv"), '\n', absl::SkipEmpty())) {
    const std::vector<std::string> cells = absl::StrSplit(line, ',');
    saved_otherwise += absl::StrJoin(cells.rbegin(), cells.rend(), ",") + "\n";
  }
  folder_.Write("other.csv", absl::StrReplaceAll(saved_otherwise, {{"left", "LEFT"}}));
  Succeed(folder_, "fit feb.csv --like jan --out feb");
  Succeed(folder_, "fit other.csv --like jan --out other");
  EXPECT_EQ(Succeed(folder_, "predict other jan.csv").out,
            Succeed(folder_, "predict feb jan.csv").out);
}

TEST_F(MonthlyTest, LikeKeepsTheTypesAndNeedsTheColumns) {
  const auto table = [](const std::string& prefix, const std::string& last) {
    return Lines("floor,area," + last + ",price", 120, [&](int row) {
      return StrCat(prefix, row % 6, ",", row, ",", row % 7, ",", row + row % 6 * 9.5);
    });
  };
  folder_.Write("jan.csv", table("00", "age"));
  folder_.Write("feb.csv", table("", "other"));
  Succeed(folder_, "fit jan.csv --label price --iterations 1 --monotone age:- --out jan");
  ExpectRefusal(folder_, "fit feb.csv --like jan", "has no column 'age'");
  Succeed(folder_, "fit feb.csv --like jan --ignore age --out feb");
  EXPECT_EQ(Json("inspect feb")["schema"]["columns"][0]["type"], "CATEGORY");

  Succeed(folder_, "fit jan.csv --label price --iterations 1 --validation jan.csv --out checked");
  ExpectRefusal(folder_, "fit jan.csv --like checked", "validated on a file");
  Succeed(folder_, "fit jan.csv --like checked --order-by area --out forward");
}

TEST_F(MonthlyTest, LikeTrainsANetAfterTheMembersThatItReads) {
  folder_.Write("spec.yaml",
                "{iterations: 2, folds: 2, force_grow: true, ensemblers: mean, generator: {pool: "
                "{builders: {n: {net: {hidden: 4, connections: true, epochs: 2}}}}}}");
  FitJanuary("--ignore customer");
  Succeed(folder_, "fit feb.csv --like jan --out feb");
  const json after = Json("inspect feb");
  EXPECT_EQ(after["iterations"].size(), 2);
  EXPECT_EQ(after["members"].size(), 2);
}

TEST_F(MonthlyTest, AComparisonFailsOnlyTheModelThatIsClearlyWorse) {
  FitJanuary("--metric average_precision --group customer");
  Succeed(folder_,
          "fit jan.csv --label status --ignore customer --ignore calls --iterations 1 --out weak");
  const json against = Json("evaluate jan feb.csv --against weak --fail-if-worse");
  const json gap = against["against"]["average_precision"];
  EXPECT_EQ(against["group"], "customer");
  EXPECT_EQ(gap["verdict"], "better");
  EXPECT_NEAR(gap["difference"],
              against["average_precision"].get<double>() - gap["other"].get<double>(), 1e-12);
  // The other model has the classes the other way round.
  EXPECT_NEAR(against["against"]["log_loss"]["other"], Json("evaluate weak feb.csv")["log_loss"],
              1e-12);

  const Outcome worse = Accrete(folder_, "evaluate weak feb.csv --against jan --fail-if-worse");
  EXPECT_EQ(worse.status, 1);
  EXPECT_THAT(worse.out, HasSubstr("resampling whole 'customer' groups"));
  EXPECT_THAT(worse.err, HasSubstr("weak is worse than jan"));
  Succeed(folder_, "evaluate weak feb.csv --against jan");
  Succeed(folder_, "evaluate jan feb.csv --against jan --fail-if-worse");
  folder_.Write("early.csv", absl::StrReplaceAll(folder_.Read("feb.csv"), {{"left", "stayed"}}));
  const Outcome unjudged =
      Accrete(folder_, "evaluate weak early.csv --against jan --fail-if-worse");
  EXPECT_EQ(unjudged.status, 2);
  EXPECT_THAT(unjudged.err, HasSubstr("have the same 'status'"));

  folder_.Write("bare.csv",
                absl::StrReplaceAll(folder_.Read("feb.csv"), {{"customer", "account"}}));
  ExpectRefusal(folder_, "evaluate jan bare.csv --against weak",
                "name the rows' groups with --group");
  Succeed(folder_, "evaluate jan bare.csv --against weak --group account");
}

TEST_F(MonthlyTest, ASegmentScoresAsAFileOfItsRowsWould) {
  FitJanuary("--metric f1 --ignore customer");
  std::string part;
  for (const absl::string_view line : absl::StrSplit(folder_.Read("feb.csv"), '\n')) {
    if (part.empty() || absl::StrContains(line, ",p1,")) absl::StrAppend(&part, line, "\n");
  }
  folder_.Write("part.csv", part);
  const json segments = Json("evaluate jan feb.csv --by plan --against jan")["segments"];
  ASSERT_EQ(segments.size(), 3);
  const json alone = Json("evaluate jan part.csv");
  EXPECT_EQ(segments[1]["value"], "p1");
  for (const char* key : {"rows", "f1", "auc", "standard_error"})
    EXPECT_EQ(segments[1][key], alone[key]);
  EXPECT_EQ(segments[1]["against"]["f1"]["difference"], 0);
  EXPECT_THAT(Succeed(folder_, "predict jan part.csv").err, HasSubstr("'plan' has shifted shares"));
  ExpectRefusal(folder_, "evaluate jan feb.csv --by tariff",
                "--by: feb.csv has no column 'tariff'");
}

}  // namespace

}  // namespace accrete
