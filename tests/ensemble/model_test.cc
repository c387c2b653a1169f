#include "ensemble/model/model.h"

#include "ensemble/model/answers.h"
#include "subnetworks/fold_model.h"
#include "subnetworks/heads/decision.h"
#include "table/read/csv.h"
#include "table/read/read.h"
#include "table/schema/columns.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

constexpr const char* kSmallJob = R"(
folds: 2
iterations: 1
strategies: all
generator:
  pool:
    builders:
      - {name: net, net: {hidden: [4], periodic: {frequencies: 2, width: 1}, epochs: 3}}
      - {name: trees, boosted_trees: {depth: 2, rounds: 3, features: {bins: 8}}}
)";

Table TableFor(const v1::Schema& schema, const std::string& csv, size_t begin, size_t end) {
  return Must(ApplySchema(schema, Must(ParseCsv(csv)), RowRange(begin, end)));
}

TEST(Model, IsTheWeightedSumOfItsMembersMeanLogits) {
  const std::string csv = SampleCsv(v1::Head::MULTICLASS, 1100);
  const ModelFile file = RunJob(csv, kSmallJob);
  const Model model = Must(Model::Load(file));
  const Table table = TableFor(model.schema(), csv, 0, 1100);
  double expected = 0;
  for (int i = 0; i < 4; ++i) {
    expected += file.manifest.members(i / 2).weights(0).values(0) / 2 *
                LogitsOf(Must(UnpackFoldModel(file.folds[i])),
                         {model.schema(), model.head(), table}, RowRange(1099, 1100))[0][2];
  }
  EXPECT_NE(expected, 0);
  const Matrix<double> logits = model.Logits(table);
  EXPECT_NEAR(logits[1099][2], expected, 1e-12);
  for (const size_t row : {0, 77, 1099})
    EXPECT_EQ(model.Logits(TableFor(model.schema(), csv, row, row + 1))[0][2], logits[row][2]);
}

TEST(Model, WithoutWeightsPredictsThePrior) {
  const std::string csv = SampleCsv(v1::Head::REGRESSION, 100);
  const Model model = Must(Model::Load(
      RunJob(csv, std::string(kSmallJob) + "ensemblers: {complexity_regularized: {beta: 100}}")));
  EXPECT_EQ(model.Predict(TableFor(model.schema(), csv, 0, 1))[0][0], model.head().mean());
}

TEST(ModelFile, ThatContradictsItselfIsRefused) {
  ModelFile file = RunJob(SampleCsv(v1::Head::BINARY, 100), kSmallJob);
  file.folds.pop_back();
  EXPECT_TRUE(Refused(UnpackModel(PackModel(file)), "damaged"));
}

// Every release must open this file and give these answers, so neither file is ever rewritten.
TEST(ModelFile, OfFormat2StillGivesItsPredictions) {
  const Model model = Must(Model::Read(ACCRETE_SOURCES "/tests/data/format-2.accrete"));
  const TextTable text = Must(ReadTable({ACCRETE_SOURCES "/tests/data/format-2.csv"}, {}));
  const Matrix<double> chances =
      model.Predict(Must(ApplySchema(model.schema(), text, RowRange(0, text.rows()))));
  ASSERT_GT(text.rows(), 10);
  for (int k = 0; k < model.head().classes_size(); ++k) {
    const TextColumn& expected = text.columns[Must(text.Find("proba_" + model.head().classes(k)))];
    for (size_t row = 0; row < text.rows(); ++row)
      EXPECT_NEAR(chances[row][k], std::stod(std::string(expected[row])), 1e-5);
  }
}

// Nor are these. The model has four kinds of head, matrix weights with biases, both normalisations,
// frozen layers, and an earlier model of boosted trees with vector weights.
TEST(ModelFile, OfFormat3StillGivesItsPredictions) {
  const Model model = Must(Model::Read(ACCRETE_SOURCES "/tests/data/format-3.accrete"));
  const TextTable text = Must(ReadTable({ACCRETE_SOURCES "/tests/data/format-3.csv"}, {}));
  const Matrix<double> predictions =
      model.Predict(Must(model.Convert(text, RowRange(0, text.rows()))));
  ASSERT_GT(text.rows(), 10);
  for (size_t k = 0;
       const char* name :
       {"price_quantile_0.1", "price_quantile_0.5", "price_quantile_0.9", "sold_proba_no",
        "sold_proba_yes", "visits_prediction", "amenities_proba_garden", "amenities_proba_metro"}) {
    for (size_t row = 0; row < text.rows(); ++row) {
      const double expected = std::stod(std::string(text.columns[Must(text.Find(name))][row]));
      EXPECT_NEAR(predictions[row][k], expected, 1e-4 * (1 + expected)) << name;
    }
    ++k;
  }
}

// Nor these. The first has a tuned threshold, a bias, a monotone net and extra trees that were
// trained on a sample by class. The second fits the log of its label.
TEST(ModelFile, OfFormat4StillGivesItsPredictions) {
  const TextTable text = Must(ReadTable({ACCRETE_SOURCES "/tests/data/format-4.csv"}, {}));
  ASSERT_GT(text.rows(), 10);
  for (const auto& [file, name] :
       {std::pair("format-4", "proba_yes"), {"format-4-rmsle", "price"}}) {
    const Model model =
        Must(Model::Read(absl::StrCat(ACCRETE_SOURCES "/tests/data/", file, ".accrete")));
    const Matrix<double> predictions =
        model.Predict(Must(model.Convert(text, RowRange(0, text.rows()))));
    for (size_t row = 0; row < text.rows(); ++row) {
      const double expected = std::stod(std::string(text.columns[Must(text.Find(name))][row]));
      EXPECT_NEAR(predictions[row].back(), expected, 1e-4 * expected);
      if (model.head().classes().empty()) continue;
      EXPECT_EQ(model.head().classes(Decide(model.head().decision(), predictions[row])),
                text.columns[Must(text.Find("prediction"))][row]);
    }
  }
}

// Nor these. The model reads an image, a sequence and a vector through processors and every kind of
// layer for them, and has both heads without labels.
TEST(ModelFile, OfFormat5StillGivesItsPredictions) {
  const Model model = Must(Model::Read(ACCRETE_SOURCES "/tests/data/format-5.accrete"));
  const TextTable text = Must(ReadTable({ACCRETE_SOURCES "/tests/data/format-5.jsonl"}, {}));
  const Matrix<double> predictions =
      model.Predict(Must(model.Convert(text, RowRange(0, text.rows()))));
  const std::vector<HeadPart> heads = PartsOf(model.head());
  const std::vector<AnswerColumn> columns = AnswerColumns(heads);
  ASSERT_EQ(text.rows(), 6);
  for (const char* name : {"y_proba_b", "next_loss", "again_anomaly_score"}) {
    const size_t place = std::ranges::find(columns, name, &AnswerColumn::name) - columns.begin();
    for (size_t row = 0; row < text.rows(); ++row) {
      const double expected = std::stod(std::string(text.columns[Must(text.Find(name))][row]));
      EXPECT_NEAR(std::get<double>(Answers(heads, predictions[row]).at(place)), expected,
                  1e-4 * expected)
          << name;
    }
  }
}

}  // namespace

}  // namespace accrete
