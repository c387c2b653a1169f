#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "absl/strings/str_replace.h"
#include "base/archive.h"
#include "table/read/csv.h"
#include "tests/end_to_end/program.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

class FitTest : public testing::Test {
 protected:
  FitTest() {
    folder_.Write("train.csv", SampleCsv(v1::Head::BINARY, 400));
    folder_.Write("test.csv", SampleCsv(v1::Head::BINARY, 200, 2));
    folder_.Write("quick.yaml",
                  "{folds: 2, iterations: 1, generator: {pool: {builders: {name: t, boosted_trees: "
                  "{learning_rate: 0.3, depth: 3}}}}}");
  }

  Outcome Do(const std::string& arguments) { return Succeed(folder_, arguments); }
  Outcome FitQuickly(const std::string& more = "--out m") {
    return Do("fit train.csv --label y --spec quick.yaml " + more);
  }

  const Scratch folder_;
};

TEST_F(FitTest, LearnsEachKindOfLabelWithTheDefaultGenerator) {
  for (const auto& [kind, metric] : {std::pair{v1::Head::BINARY, "auc"},
                                     {v1::Head::MULTICLASS, "auc"},
                                     {v1::Head::REGRESSION, "r2"}}) {
    folder_.Write("train.csv", SampleCsv(kind, 400));
    folder_.Write("test.csv", SampleCsv(kind, 200, 2));
    folder_.Write("two.yaml", "folds: 2");
    const Outcome fit = Do("fit train.csv --label y --iterations 1 --spec two.yaml --out m");
    EXPECT_EQ(fit.out, "");
    for (const char* words : {"iteration 0", "Ensemble of", "Held-out score", "accrete predict m "})
      EXPECT_THAT(fit.err, HasSubstr(words));
    EXPECT_GT(json::parse(Do("evaluate m test.csv --json").out).at(metric), 0.85) << kind;
  }
}

TEST_F(FitTest, EndsAtItsTimeLimit) {
  folder_.Write(
      "endless.yaml",
      "{folds: 2, generator: {pool: {builders: {name: n, net: {hidden: [8], epochs: 1000000}}}}}");
  EXPECT_THAT(Do("fit train.csv --label y --spec endless.yaml --time 3s --out m").err,
              HasSubstr("reached the time limit"));
  EXPECT_GT(json::parse(Do("evaluate m test.csv --json").out).at("auc"), 0.7);
}

TEST_F(FitTest, TakesBoundsOnTheModelFromFlags) {
  Do("fit train.csv --label y --iterations 1 --max-size 80kB --max-latency 0.1ms --out m");
  const json manifest = json::parse(Do("inspect m --json").out);
  EXPECT_EQ(manifest.at("spec").at("max_size"), "80kB");
  EXPECT_EQ(manifest.at("spec").at("max_latency"), "0.1ms");
  ExpectRefusal(folder_, "fit train.csv --label y --max-size 50", "with its unit");
}

TEST_F(FitTest, ADashIsStandardOutputOrIsRefusedButNeverAFile) {
  FitQuickly();
  for (const std::string command : {"predict m test.csv", "explain m"})
    EXPECT_EQ(Do(command + " --out -").out, Do(command).out);
  for (const char* command :
       {"fit train.csv --label y --out -", "fit train.csv --label y --held-out -",
        "report m --out -", "export m --onnx -"})
    ExpectRefusal(folder_, command, "name a file");
  ExpectRefusal(folder_, "backup --state state --out -", "not a stream");
  EXPECT_FALSE(folder_.Has("-"));
}

TEST_F(FitTest, PredictsWhatEvaluateScores) {
  FitQuickly();
  const TextTable table = Must(ParseCsv(Do("predict m test.csv --keep y --keep shop").out));
  EXPECT_THAT(table.names, ElementsAre("prediction", "proba_no", "proba_yes", "y", "shop"));
  ASSERT_EQ(table.rows(), 200);
  double loss = 0;
  double correct = 0;
  for (size_t row = 0; row < table.rows(); ++row) {
    loss -=
        std::log(std::stod(std::string(table.columns[table.columns[3][row] == "no" ? 1 : 2][row])));
    correct += table.columns[0][row] == table.columns[3][row] ? 1 : 0;
  }
  const json scores = json::parse(Do("evaluate m test.csv --json").out);
  EXPECT_NEAR(scores.at("log_loss"), loss / 200, 1e-12);
  EXPECT_NEAR(scores.at("accuracy"), correct / 200, 1e-12);
}

TEST_F(FitTest, KeepsFormulasAsTextInCsvAndExactInJsonLines) {
  folder_.Write("train.csv", absl::StrReplaceAll(SampleCsv(v1::Head::BINARY, 100),
                                                 {{"yes", "=1+1"}, {"no", "=2"}}));
  FitQuickly();
  folder_.Write("rows.csv",
                "a,b,colour,shop,note\n9,9,red,new,\"-2+cmd|\"\"x\"\"\"\n9,,pink,s2,-2.5\n");
  const TextTable table = Must(ParseCsv(Do("predict m rows.csv --keep note").out));
  EXPECT_EQ(table.columns[0][0], "'=1+1");
  EXPECT_EQ(table.columns[3][0], "'-2+cmd|\"x\"");
  EXPECT_EQ(table.columns[3][1], "-2.5");
  Do("predict m rows.csv --keep note --out p.jsonl");
  const std::string lines = folder_.Read("p.jsonl");
  const json first = json::parse(lines.substr(0, lines.find('\n')));
  EXPECT_EQ(first.at("prediction"), "=1+1");
  EXPECT_EQ(first.at("note"), "-2+cmd|\"x\"");
}

TEST_F(FitTest, InspectShowsEveryIterationsReports) {
  FitQuickly("--out m --iterations 2 --seed 5");
  const json manifest = json::parse(Do("inspect m --json").out);
  EXPECT_EQ(manifest.at("spec").at("seed"), "5");
  ASSERT_EQ(manifest.at("iterations").size(), 2);
  const json& report = manifest.at("iterations").at(0).at("subnetworks").at(0);
  EXPECT_EQ(report.at("builder").at("boosted_trees").at("depth"), 3);
  EXPECT_GT(report.at("cost").at("operations"), 0);
  EXPECT_GT(report.at("weight"), 0);
  EXPECT_EQ(report.at("included"), true);
  EXPECT_THAT(Do("inspect m").out, HasSubstr("t1_t_grow_complexity_regularized"));
}

TEST_F(FitTest, ReplacesNothingUnlessToldTo) {
  folder_.Write("model.accrete", "precious");
  EXPECT_THAT(FitQuickly("").err, HasSubstr("Saved model-2.accrete"));
  EXPECT_EQ(folder_.Read("model.accrete"), "precious");
  ExpectRefusal(folder_, "fit train.csv --label y --out ./train.csv", "would replace train.csv");
  ExpectRefusal(folder_, "predict model-2.accrete test.csv --out test.csv",
                "would replace test.csv");
}

TEST_F(FitTest, KeepsTheBestModelOnInterrupt) {
  Program fit(folder_, {"fit", "train.csv", "--label", "y", "--spec", "quick.yaml", "--iterations",
                        "1000000", "--out", "m"});
  fit.AwaitOutput("iteration 1 ");
  fit.Signal(SIGINT);
  const Outcome outcome = fit.Wait();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("cancelled"));
  EXPECT_GT(json::parse(Do("evaluate m test.csv --json").out).at("auc"), 0.8);
}

TEST_F(FitTest, DrawsABarOnATerminalAndOnlyThere) {
  const Descriptor terminal(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (!terminal.is_open())
    GTEST_SKIP() << "there are no pseudo-terminals here, as in a bare chroot";
  ASSERT_EQ(unlockpt(terminal.number()), 0);
  setenv("TERM", "xterm", 1);
  Program fit(folder_, {"fit", "train.csv", "--label", "y", "--spec", "quick.yaml"},
              {.errors = ptsname(terminal.number())});
  std::string screen;
  for (char letter = 0; read(terminal.number(), &letter, 1) == 1;) screen += letter;
  EXPECT_EQ(fit.Wait().status, 0);
  EXPECT_THAT(screen, HasSubstr("#####] 100%"));
  EXPECT_THAT(FitQuickly().err, testing::Not(HasSubstr("%")));
}

TEST_F(FitTest, SavesItsModelThoughNobodyReadsItsProgress) {
  ASSERT_EQ(mkfifo((folder_ / "pipe").c_str(), 0600), 0);
  std::optional<Descriptor> reader(
      open((folder_ / "pipe").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  Program fit(folder_, {"fit", "train.csv", "--label", "y", "--spec", "quick.yaml"},
              {.errors = folder_ / "pipe"});
  reader.reset();
  EXPECT_EQ(fit.Wait().status, 0);
  EXPECT_TRUE(folder_.Has("model.accrete"));
}

TEST_F(FitTest, BadInputExitsWithTwoAndLeavesNoFile) {
  folder_.Write("ragged.csv", "a,y\n1,0\n2\n");
  ExpectRefusal(folder_, "fit train.csv --label color", "the nearest are 'colour'");
  ExpectRefusal(folder_, "fit train.csv", "--label");
  ExpectRefusal(folder_, "fit ragged.csv --label y --out m", "ragged.csv: line 3");
  ExpectRefusal(folder_, "fit missing.csv --label y", "cannot read missing.csv");
  ExpectRefusal(folder_, "fit train.csv --label y --out no/such/m", "cannot write no/such/m");
  ExpectRefusal(folder_, "fit train.csv --label y --time soon", "not a length of time");
  ExpectRefusal(folder_, "fit train.csv --label y --spec train.csv", "train.csv: line 1");
  ExpectRefusal(folder_, "fit train.csv --label y --bogus", "--bogus");
  ExpectRefusal(folder_, "predcit", "the nearest are 'predict'");
  ExpectRefusal(folder_, "predict train.csv test.csv --out p.csv", "not an accrete model file");
  EXPECT_THAT(folder_.List(),
              UnorderedElementsAre("train.csv", "test.csv", "quick.yaml", "ragged.csv"));
}

TEST_F(FitTest, ADamagedModelOrALaterFormatIsRefusedAsSuch) {
  FitQuickly();
  std::string bytes = folder_.Read("m");
  bytes[bytes.size() / 2] ^= 1;
  folder_.Write("m", bytes);
  folder_.Write(
      "later",
      std::string(
          Must(ReadSource(StreamArchive({"ACCRETE\n", "", 99}, {Source::Of({})}))).bytes()));
  for (const std::string command :
       {"predict MODEL test.csv", "evaluate MODEL test.csv", "inspect MODEL"}) {
    ExpectRefusal(folder_, absl::StrReplaceAll(command, {{"MODEL", "m"}}),
                  "is damaged (its checksum does not match)");
    ExpectRefusal(folder_, absl::StrReplaceAll(command, {{"MODEL", "later"}}),
                  "is from a later format (version 99");
  }
}

}  // namespace

}  // namespace accrete
