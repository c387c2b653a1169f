// The heads without labels, from their losses to the commands.

#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>

#include "absl/strings/str_join.h"
#include "base/random.h"
#include "ensemble/metrics/metrics.h"
#include "ensemble/model/answers.h"
#include "ensemble/model/model.h"
#include "proto/spec/parse.h"
#include "proto/spec/resolve.h"
#include "table/read/csv.h"
#include "table/schema/labels.h"
#include "table/tensor_labels.h"
#include "tests/end_to_end/program.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using absl::StrCat;
using nlohmann::json;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

constexpr const char* kReconstruction =
    "label: x, task: reconstruction, columns: {x: {type: vector}}";
constexpr const char* kNextStep = "label: x, task: next_step";

std::string Cell(const std::vector<double>& values) {
  return StrCat("\"[", absl::StrJoin(values, ","), "]\"");
}

std::string Job(const std::string& heads, const std::string& net) {
  return StrCat("{", heads, ", iterations: 1, folds: 2, generator: {pool: {builders: [{net: {", net,
                ", batch_size: 32, optimizer: {learning_rate: 0.01}}}]}}}");
}

// Twelve values on a plane, and y for its side. The first few rows have the same spread, but lie
// off it.
std::string PlaneCsv(int rows, uint64_t seed, int anomalies = 0, int labelled_every = 1) {
  Random random(seed);
  return Lines("x,y", rows, [&](int row) {
    const double a = random.Normal();
    const double b = random.Normal();
    std::vector<double> values(12);
    for (int i = 0; double& value : values) {
      value = row < anomalies ? random.Normal() : a * std::cos(i) + b * std::sin(i);
      value = 50 + 10 * (value + 0.05 * random.Normal());
      ++i;
    }
    return StrCat(Cell(values), ",", row % labelled_every != 0 ? "" : a > 0 ? "up" : "down");
  });
}

// An AR(1) process around 100, in sequences of 12 to 24 steps.
constexpr double kMemory = 0.8;
constexpr double kNoise = 3;
std::string ProcessCsv(int rows, uint64_t seed) {
  Random random(seed);
  return Lines("x", rows, [&](int row) {
    std::vector<double> values(12 + row % 13);
    double state = kNoise / std::sqrt(1 - kMemory * kMemory) * random.Normal();
    for (double& value : values) {
      value = 100 + state;
      state = kMemory * state + kNoise * random.Normal();
    }
    return Cell(values);
  });
}

v1::Evaluation Score(const ModelFile& file, const std::string& csv) {
  const Model model = Must(Model::Load(file));
  const TextTable text = Must(ParseCsv(csv));
  const LabelledRows labelled = Must(ReadLabels(text, model.head()));
  return Evaluate(model.head(), model.Logits(Must(model.Convert(text, labelled.rows))),
                  labelled.targets);
}

// Up to four steps of two channels.
v1::Head SmallHead(v1::Head::Kind kind) {
  v1::Head head;
  head.set_name("x");
  head.set_kind(kind);
  v1::Column& column = *head.mutable_tensor();
  column.set_name("x");
  column.set_type(v1::Column::SEQUENCE);
  for (const int size : {4, 2}) column.add_shape(size);
  for (const double mean : {10, -1}) column.add_means(mean);
  for (const double deviation : {2.0, 0.5}) column.add_deviations(deviation);
  return head;
}

class TensorHead : public testing::TestWithParam<v1::Head::Kind> {
 protected:
  TensorHead() {
    Random random(3);
    for (double& logit : logits_) logit = random.Normal();
  }

  std::vector<double> GradientAt(Labels labels) const {
    std::vector<double> gradient(logits_.size(), kGap);
    head_->Gradient(logits_, labels, gradient);
    return gradient;
  }

  const std::unique_ptr<Head> head_ = MakeHead(SmallHead(GetParam()));
  const std::vector<double> labels_ = {kGap, 0.3, -1, kGap, 2, 0.5, kGap, kGap};
  std::vector<double> logits_ = std::vector<double>(head_->width());
};

TEST_P(TensorHead, HasTheGradientOfItsLoss) {
  const std::vector<double> gradient = GradientAt(labels_);
  for (size_t k = 0; k < logits_.size(); ++k) {
    std::vector<double> moved = logits_;
    moved[k] += 1e-6;
    const double above = head_->Loss(moved, labels_);
    moved[k] -= 2e-6;
    EXPECT_NEAR(gradient[k], (above - head_->Loss(moved, labels_)) / 2e-6, 1e-5) << k;
  }
}

TEST_P(TensorHead, CountsNeitherPaddingNorGaps) {
  v1::Head shorter = SmallHead(GetParam());
  shorter.mutable_tensor()->set_shape(0, 3);
  EXPECT_EQ(head_->Loss(logits_, labels_),
            MakeHead(shorter)->Loss(std::span(logits_).first(LogitWidth(shorter)),
                                    std::span(labels_).first(6)));
  const std::vector<double> none(8, kGap);
  EXPECT_EQ(head_->Loss(logits_, none), 0);
  EXPECT_THAT(GradientAt(none), testing::Each(0));
}

TEST_P(TensorHead, HasNoNegativeLossHoweverSureItIs) {
  const std::vector<double> zeros(8);
  for (size_t k = 0; k < logits_.size(); ++k)
    logits_[k] = GetParam() == v1::Head::NEXT_STEP && k % 4 >= 2 ? -1e6 : 0;
  EXPECT_EQ(head_->Loss(logits_, zeros), 0);
}

TEST_P(TensorHead, IsPulledTowardsATeacher) {
  std::vector<double> gradient(logits_.size());
  head_->GradientTowards(logits_, logits_, gradient);
  EXPECT_THAT(gradient, testing::Each(DoubleNear(0, 1e-12)));
  for (size_t k = 0; k < logits_.size(); ++k) {
    std::vector<double> teacher = logits_;
    teacher[k] += 0.1;
    head_->GradientTowards(logits_, teacher, gradient);
    EXPECT_LT(gradient[k], 0) << k;
  }
}

// The curvature is the Hessian's expectation, so that of the pull towards the same logits.
TEST_P(TensorHead, HasTheCurvatureOfItsExpectedLoss) {
  const bool looks_ahead = GetParam() == v1::Head::NEXT_STEP;
  std::vector<double> roots(logits_.size(), 1);
  head_->ApplyCurvatureRoot(logits_, std::vector<double>(8), roots);
  std::vector<double> gradient(logits_.size());
  for (size_t k = 0; k < (looks_ahead ? 12 : 8); ++k) {
    std::vector<double> moved = logits_;
    moved[k] += 1e-7;
    head_->GradientTowards(moved, logits_, gradient);
    EXPECT_NEAR(roots[k] * roots[k], gradient[k] / 1e-7 * (looks_ahead ? 4.0 / 3 : 1), 1e-4) << k;
  }
}

INSTANTIATE_TEST_SUITE_P(Kinds, TensorHead,
                         testing::Values(v1::Head::RECONSTRUCTION, v1::Head::NEXT_STEP),
                         [](const auto& kind) { return v1::Head::Kind_Name(kind.param); });

TEST(Unlabelled, ListsForecastsInTheColumnsUnits) {
  const v1::Head head = SmallHead(v1::Head::NEXT_STEP);
  v1::Schema schema;
  *schema.add_columns() = head.tensor();
  const std::vector<float> values = {9, 0, 14, NAN, NAN, NAN};
  std::vector<uint32_t> words = {2, 12};
  TensorCell{false, 1, 3, 2, values.data()}.AppendTo(words);
  Matrix<double> logits(1, 16);
  logits[0][0] = 1;
  logits[0][9] = 2;
  const Matrix<double> predictions =
      Must(Responder::Create(schema, head)).Respond(logits, {1, {Blob::Own(words)}});

  const std::vector<Answer> answers = Answers(PartsOf(head), predictions[0]);
  const auto list = [&](int place) { return json::parse(std::get<std::string>(answers[place])); };
  const double loss = std::log(2 * std::sqrt(2 * std::numbers::pi)) + 0.5;
  EXPECT_DOUBLE_EQ(std::get<double>(answers[0]), loss);
  EXPECT_EQ(list(1), json::array({std::get<double>(answers[0]), nullptr}));
  EXPECT_EQ(list(2), json::parse("[[12, -1], [10, -1], [10, 0]]"));
  EXPECT_EQ(list(3), json::parse("[[2, 0.5], [2, 0.5], [2, 0.5]]"));
}

TEST(Unlabelled, TakesItsLabelsFromTheInputAndSkipsEmptyCells) {
  const Dataset dataset =
      DatasetOf("x,a\n\"[1,3,1]\",1\n,2\n\"[3,null]\",4\n", StrCat("{", kNextStep, ", folds: 0}"));
  EXPECT_EQ(dataset.schema.columns(0).name(), "x");
  EXPECT_THAT(dataset.targets.labels, ElementsAre(-1, 1, -1, 1, IsNan(), IsNan()));
}

TEST(Unlabelled, RanksPlantedAnomaliesFirst) {
  const ModelFile model = RunJob(PlaneCsv(800, 1), Job(StrCat(kReconstruction, ", ignore: [y]"),
                                                       "hidden: [16, 3, 16], epochs: 60"));
  const Matrix<double> scores = PredictionsOf(model, PlaneCsv(200, 2, /*anomalies=*/10));
  EXPECT_GT(std::ranges::min(scores.values().first(10)),
            std::ranges::max(scores.values().subspan(10)));
  const v1::Score rmse = Score(model, PlaneCsv(200, 3)).scores(0);
  EXPECT_LT(rmse.value(), 0.3);
  EXPECT_NEAR(rmse.prior(), 1, 0.1);
}

// A net that saw the step that it forecasts would do far better than the process allows.
TEST(Unlabelled, FindsTheNoiseOfAProcessAndNoLess) {
  const ModelFile model =
      RunJob(ProcessCsv(500, 1), Job(kNextStep, "convolutions: [8, 8], epochs: 30"));
  const std::string fresh = ProcessCsv(500, 2);
  const v1::Score nll = Score(model, fresh).scores(0);
  const double bound = std::log(kNoise * std::sqrt(2 * std::numbers::pi)) + 0.5;
  EXPECT_EQ(nll.metric(), "nll");
  EXPECT_GT(nll.value(), bound - 3 * nll.standard_error());
  EXPECT_LT(nll.value(), bound + 0.05);

  const Matrix<double> predictions = PredictionsOf(model, fresh);
  const ForecastLayout layout(model.manifest.heads(0));
  double deviation = 0;
  double loss = 0;
  for (size_t row = 0; row < predictions.rows(); ++row) {
    const auto last = static_cast<size_t>(predictions[row][ForecastLayout::kSteps]) - 1;
    deviation += layout.deviations.Of(predictions[row])[last] / 500;
    loss += predictions[row][ForecastLayout::kLoss] / 500;
  }
  EXPECT_NEAR(deviation, kNoise, 0.25);
  EXPECT_NEAR(loss, nll.value(), 1e-9);
}

std::string Auxiliary(double coefficient) {
  return StrCat(
      "columns: {x: {type: vector}}, heads: [{name: shape, column: x, task: reconstruction, "
      "loss_weight: ",
      coefficient, "}, {name: y}]");
}

TEST(Unlabelled, IsAnAuxiliaryLossOnRowsWithoutALabelToo) {
  const std::string csv = PlaneCsv(400, 1, 0, /*labelled_every=*/4);
  const Dataset dataset = DatasetOf(csv, Job(Auxiliary(0.25), "hidden: [8]"));
  ASSERT_EQ(dataset.table.rows, 400);
  const std::unique_ptr<Head> head = MakeHead(dataset.head);
  EXPECT_NEAR(MeanLoss(*head, std::vector<float>(size_t{400} * 13), dataset.targets),
              0.25 + std::numbers::ln2, 0.02);
  // The folds are even in the label, though it is the second head's.
  std::vector<double> events(2);
  for (Row row = 0; row < 400; ++row)
    events[dataset.folds.of_row[row]] += dataset.targets.of(row).back() == 1 ? 1 : 0;
  EXPECT_NEAR(events[0], events[1], 1);

  const v1::Evaluation evaluation =
      Score(RunJob(csv, Job(Auxiliary(0.25), "hidden: [16, 3, 16], epochs: 60")), PlaneCsv(200, 2));
  EXPECT_LT(evaluation.scores(0).value(), 0.5 * evaluation.scores(0).prior());
  EXPECT_LT(evaluation.scores(1).value(), 0.5 * evaluation.scores(1).prior());
}

TEST(Unlabelled, RefusesWhatItCannotServe) {
  const std::string csv = "x,a\n\"[1,2]\",1\n\"[3,1]\",2\n\"[0,5]\",4\n";
  EXPECT_TRUE(Refused(Prepare(csv, "{label: a, task: reconstruction}"), "needs vectors"));
  EXPECT_TRUE(Refused(Prepare(csv, "{label: x, task: next_step, columns: {x: {type: vector}}}"),
                      "needs sequences"));
  EXPECT_TRUE(Refused(Prepare(csv, StrCat("{", kNextStep, ", ignore: [x]}")), "must be an input"));
  EXPECT_TRUE(Refused(Prepare(csv, StrCat("{", kNextStep, ", metric: auc}")), "nll, rmse"));
  for (const char* option :
       {"positive: a", "user_metrics: true", "columns: {a: {monotone: increasing}}",
        "ensemblers: [{complexity_regularized: {weights: matrix}}]",
        "generator: {pool: {builders: [{predictions: {columns: [a]}}]}}"}) {
    EXPECT_TRUE(Refused(ResolveSpec(Must(ParseSpec(StrCat("{", kNextStep, ", ", option, "}")))),
                        "has no labels"))
        << option;
  }
  const v1::Head head = SmallHead(v1::Head::NEXT_STEP);
  EXPECT_TRUE(CheckTensorLabelsFit(head, kMostTensorLogits / 16).ok());
  EXPECT_TRUE(Refused(CheckTensorLabelsFit(head, kMostTensorLogits / 16 + 1), "use up to"));
  EXPECT_TRUE(Refused(Responder::Create({}, head), "no input"));
}

class UnlabelledCommands : public testing::Test {
 protected:
  void Fit(const std::string& csv, const std::string& spec, const std::string& flags = "") {
    folder_.Write("train.csv", csv);
    folder_.Write("spec.yaml", spec);
    Succeed(folder_, "fit train.csv --spec spec.yaml --out model " + flags);
  }

  Scratch folder_;
};

TEST_F(UnlabelledCommands, ForecastAndScoreSequencesOfAnyLength) {
  Fit(ProcessCsv(100, 1) + "[101]\n", Job(kNextStep, "convolutions: [4], epochs: 5"),
      "--held-out held.jsonl");
  const std::vector<json> held_out = ReadJsonLines(folder_, "held.jsonl");
  ASSERT_EQ(held_out.size(), 101);
  EXPECT_EQ(held_out[1]["step_losses"].size(), 12);

  folder_.Write("new.jsonl", "{\"x\": [99, 104, 101]}\n{\"x\": [99]}\n{\"x\": null}\n");
  const std::vector<json> rows = RowsFrom(folder_, "predict model new.jsonl");
  EXPECT_EQ(rows[0]["means"].size(), 3);
  EXPECT_EQ(rows[1]["means"], json::array({rows[0]["means"][0]}));
  EXPECT_TRUE(rows[1]["loss"].is_null());
  EXPECT_EQ(rows[2]["deviations"], json::array());
  EXPECT_THAT(Accrete(folder_, "predict model new.jsonl").out,
              testing::StartsWith("loss,step_losses,means,deviations\n"));
  const json card = json::parse(Accrete(folder_, "evaluate model new.jsonl --json").out);
  EXPECT_DOUBLE_EQ(card["nll"], rows[0]["loss"]);

  EXPECT_EQ(RowsFrom(folder_, "explain model")[0]["column"], "x");
  const Outcome refusal = Accrete(folder_, "explain model new.jsonl");
  EXPECT_EQ(refusal.status, 2);
  EXPECT_THAT(refusal.err, HasSubstr("--importance"));
  Succeed(folder_, "report model train.csv --out report.html");
  Succeed(folder_, "evaluate model train.csv --against model");
}

TEST_F(UnlabelledCommands, ExplainTheHeadThatHasLabelsByItsTensor) {
  folder_.Write("later.csv", PlaneCsv(50, 2));
  Fit(PlaneCsv(200, 1),
      StrCat("{", Auxiliary(1),
             ", iterations: 1, generator: {pool: {builders: [{net: {hidden: [4], epochs: 20}}]}}}"),
      "--validation later.csv");
  const json answer = RowsFrom(folder_, "predict model later.csv")[0];
  EXPECT_GT(answer["shape_anomaly_score"], 0);
  const json why = RowsFrom(folder_, "explain model later.csv --class up")[0];
  EXPECT_NEAR(why["base"].get<double>() + why["x"].get<double>(),
              std::log(answer["y_proba_up"].get<double>() / answer["y_proba_down"].get<double>()),
              1e-9);

  folder_.Write("gap.jsonl", "{\"x\": null}\n");
  const json gap = RowsFrom(folder_, "predict model gap.jsonl")[0];
  EXPECT_TRUE(gap["shape_anomaly_score"].is_null());
  EXPECT_NEAR(why["base"].get<double>(),
              std::log(gap["y_proba_up"].get<double>() / gap["y_proba_down"].get<double>()), 1e-5);
}

}  // namespace
}  // namespace accrete
