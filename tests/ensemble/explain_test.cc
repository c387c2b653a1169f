#include "ensemble/explain/explain.h"

#include <tbb/task_arena.h>

#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/random.h"
#include "ensemble/explain/split_logits.h"
#include "ensemble/explain/tree_shap.h"
#include "subnetworks/backends/kernels.h"
#include "table/read/csv.h"
#include "table/read/read.h"
#include "table/schema/typical.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using absl::StrCat;

std::string JobOf(const std::string& builders, const std::string& more = "") {
  return StrCat("folds: 2\niterations: 1\nstrategies: all\n", more,
                "\ngenerator: {pool: {builders: [", builders, "]}}");
}

constexpr const char* kNet =
    "{net: {hidden: [16], epochs: 30, batch_size: 32, optimizer: {learning_rate: 0.02}}}";
constexpr const char* kTrees = "{boosted_trees: {depth: 5, rounds: 25, learning_rate: 0.3}}";

// A model with some rows for it.
struct Subject {
  Subject(const ModelFile& file, const std::string& csv)
      : model(Must(Model::Load(file))),
        text(Must(ParseCsv(csv))),
        table(Must(model.Convert(text, RowRange(0, text.rows())))) {}

  Explanation Explain(const ExplainOptions& options = {}) const {
    return Must(ExplainRows(model, text, table, options));
  }
  // Before any rounding is spread.
  Shares SplitLogit(size_t logit) const {
    Matrix<double> directions(table.rows, LogitWidth(model.head()));
    for (size_t row = 0; row < table.rows; ++row) directions[row][logit] = 1;
    return Must(SplitLogits(model, text, table, directions));
  }

  Model model;
  TextTable text;
  Table table;
};

double SumOf(const Shares& shares, size_t row) {
  const std::span<const double> parts = shares.contributions[row];
  return std::accumulate(parts.begin(), parts.end(), shares.bases[row]);
}

// The value of each set of columns, which has a bit for each.
using Game = std::function<double(unsigned present)>;

// The mean of what each column adds, over all orders in which they could arrive.
std::vector<double> ShapleyValues(int columns, const Game& game) {
  std::vector<double> values;
  for (unsigned present = 0; present < 1U << columns; ++present) values.push_back(game(present));
  std::vector<Row> order = RowRange(0, columns);
  std::vector<double> sums(columns);
  do {
    for (unsigned present = 0; const Row column : order) {
      sums[column] += (values[present | 1U << column] - values[present]) / std::tgamma(columns + 1);
      present |= 1U << column;
    }
  } while (std::ranges::next_permutation(order).found);
  return sums;
}

// Goes both ways, by cover, at each split on a column that is not present.
double ByCovers(const Subject& subject, Row row, size_t logit, unsigned present) {
  const Predictor& predictor = subject.model.predictor();
  const Predictor::Encoded encoded = predictor.Encode(subject.table, {&row, 1});
  std::vector<int> columns;  // By place.
  for (const SharedFeatures::Entry& entry : predictor.features().entries()) {
    columns.insert(columns.end(), entry.encoder.width(),
                   FieldsOf(subject.model.schema())[entry.encoder.feature().field()].column);
  }
  double total = subject.model.biases()[logit];
  for (size_t model = 0; model < subject.model.weights().size(); ++model) {
    const auto& forest = std::get<Forest>(predictor.ModelOf(model).family);
    const auto cover = [&](size_t node) {
      return double{std::bit_cast<float>(uint32_t{forest.covers.As<uint16_t>()[node]} << 16)};
    };
    const std::function<double(size_t)> expect = [&](size_t at) -> double {
      const auto [value, slot, jump] = forest.nodes.As<kernels::Node>()[at];
      if (jump == 0) return value;
      const int place = predictor.PlacesOf(model)[forest.trees.inputs((slot - 1) / 2)];
      const size_t left = at + jump;
      if ((present >> columns[place] & 1) == 0) {
        return (cover(left) * expect(left) + cover(left + 1) * expect(left + 1)) /
               (cover(left) + cover(left + 1));
      }
      const float cell = encoded.values[place][0];
      return expect((std::isnan(cell) ? slot % 2 == 1 : cell >= value) ? left + 1 : left);
    };
    size_t root = 0;
    for (int tree = 0; tree < forest.trees.sizes_size(); root += forest.trees.sizes(tree++)) {
      if (forest.trees.first_outputs(tree) == logit)
        total += subject.model.weights()[model][0][0] * forest.trees.factor() * expect(root);
    }
  }
  return total;
}

// The mean over every combination of the typical cells of the columns that are not present.
double ByTypicalCells(const Subject& subject, Row row, size_t logit, unsigned present) {
  const v1::Schema& schema = subject.model.schema();
  const auto count = static_cast<size_t>(
      std::lround(std::pow(kTypicalCells, schema.columns_size() - std::popcount(present))));
  Table table = SelectRows(schema, subject.table, std::vector(count, row));
  size_t stride = 1;
  for (int column = 0; column < schema.columns_size(); ++column) {
    if ((present >> column & 1) == 1) continue;
    const std::vector<double> typical = TypicalValues(schema.columns(column));
    std::vector<double> values(count);
    for (size_t i = 0; i < count; ++i) values[i] = typical[i / stride % kTypicalCells];
    std::ranges::copy(FieldsFromValues(schema.columns(column), values),
                      &table.fields[FirstFieldOf(schema, column)]);
    stride *= kTypicalCells;
  }
  const Matrix<double> logits = subject.model.Logits(table);
  double sum = 0;
  for (size_t i = 0; i < count; ++i) sum += logits[i][logit];
  return sum / static_cast<double>(count);
}

using Definition = double (*)(const Subject&, Row, size_t, unsigned);

// Over the rows' bases and contributions.
double LargestError(const Subject& subject, size_t logit, Definition definition) {
  const Shares shares = subject.SplitLogit(logit);
  double error = 0;
  double size = 0;
  for (Row row = 0; row < subject.table.rows; ++row) {
    const Game game = std::bind_front(definition, std::cref(subject), row, logit);
    const std::vector<double> expected = ShapleyValues(subject.model.schema().columns_size(), game);
    error = std::max(error, std::abs(shares.bases[row] - game(0)));
    for (size_t column = 0; column < expected.size(); ++column) {
      error = std::max(error, std::abs(shares.contributions[row][column] - expected[column]));
      size = std::max(size, std::abs(expected[column]));
    }
  }
  EXPECT_GT(size, 0.3) << "the model has learned nothing to explain";
  return error;
}

struct Case {
  std::string name;
  v1::Head::Kind kind;
  std::string builder;
};

class ExactShapley : public testing::TestWithParam<Case> {};

TEST_P(ExactShapley, MatchesBruteForce) {
  const auto& [name, kind, builder] = GetParam();
  const Subject subject(RunJob(SampleCsv(kind, 400), JobOf(builder)), SampleCsv(kind, 12, 2));
  EXPECT_LT(LargestError(subject, LogitWidth(subject.model.head()) - 1, ByCovers), 1e-9);
}

INSTANTIATE_TEST_SUITE_P(Explain, ExactShapley,
                         testing::Values(Case{"Binary", v1::Head::BINARY, kTrees},
                                         Case{"Multiclass", v1::Head::MULTICLASS, kTrees},
                                         Case{"DeepTrees", v1::Head::REGRESSION,
                                              "{extra_trees: {trees: 3}}"}),
                         [](const auto& one) { return one.param.name; });

// Its label has a product of three columns, which no walk gets exactly.
std::string TangledCsv(v1::Head::Kind kind, int rows, uint64_t seed) {
  Random random(seed);
  return Lines("a,b,side,y", rows, [&](int /*row*/) {
    const double a = random.Uniform(-2, 2);
    const double b = random.Uniform(1, 3);
    const bool left = random.Uniform() < 0.4;
    const double y = a * b * (left ? 1 : 0.2) + (left ? 1 : 0) + 0.2 * random.Normal();
    return StrCat(a, ",", b, left ? ",left," : ",right,",
                  kind == v1::Head::BINARY ? (y > 0.5 ? "yes" : "no") : StrCat(y + 10));
  });
}

class EstimatedShapley : public testing::TestWithParam<Case> {};

TEST_P(EstimatedShapley, IsNearBruteForce) {
  const auto& [name, kind, builder] = GetParam();
  const Subject subject(RunJob(TangledCsv(kind, 400, 1), JobOf(builder)), TangledCsv(kind, 5, 2));
  ASSERT_FALSE(TreeShap::For(subject.model, Inputs(subject.model), 0).has_value());
  EXPECT_LT(LargestError(subject, 0, ByTypicalCells), 0.02);
}

INSTANTIATE_TEST_SUITE_P(
    Explain, EstimatedShapley,
    testing::Values(
        Case{"Net", v1::Head::BINARY, kNet},
        Case{"ClassShares", v1::Head::BINARY, "{extra_trees: {trees: 8}}"},
        Case{"LogLink", v1::Head::REGRESSION,
             "{log_link: true, boosted_trees: {rounds: 20, learning_rate: 0.3}}"},
        Case{"DerivedFeatures", v1::Head::REGRESSION,
             "{boosted_trees: {rounds: 20, learning_rate: 0.3, features: {arithmetic: 4}}}"}),
    [](const auto& one) { return one.param.name; });

// The label goes by a ratio, a word and the weekday. `tiny` would hardly change a sum that it is
// in.
std::string PlantedCsv(int rows, uint64_t seed) {
  Random random(seed);
  return Lines("debt,income,note,day,noise,tiny,shop,y", rows, [&](int /*row*/) {
    const double debt = random.Uniform(1, 5);
    const double income = random.Uniform(1, 5);
    const bool is_late = random.Uniform() < 0.3;
    const size_t day = random.Below(28);
    const double y = debt / income + (is_late ? 1.5 : 0) + (day % 7 < 2 ? 1.5 : 0);
    return StrCat(debt, ",", income, ",order w", random.Below(5000), " came ",
                  is_late ? "late" : "well", " to us,2024-02-", absl::Dec(day + 1, absl::kZeroPad2),
                  ",", random.Normal(), ",", 1e-4 * random.Normal(), ",s", random.Below(6), ",",
                  y + 0.1 * random.Normal());
  });
}

TEST(Explain, FindsPlantedColumnsAndGivesNoiseNextToNothing) {
  const std::string builders = StrCat(kNet, ",", kTrees,
                                      ", {boosted_trees: {depth: 3, rounds: 60, learning_rate: "
                                      "0.2, features: {arithmetic: 8, crosses: 2}}}");
  const Subject subject(RunJob(PlantedCsv(1500, 1), JobOf(builders)), PlantedCsv(60, 2));
  const Shares shares = subject.Explain().shares;
  ASSERT_THAT(subject.model.columns(),
              testing::ElementsAre("debt", "income", "note", "day", "noise", "tiny", "shop"));
  for (size_t column = 0; column < 7; ++column) {
    double size = 0;
    for (size_t row = 0; row < 60; ++row) size += std::abs(shares.contributions[row][column]) / 60;
    EXPECT_TRUE(column < 4 ? size > 0.25 : size < 0.02)
        << subject.model.columns()[column] << " " << size;
  }
}

TEST(Explain, AddsUpToTheLogitOfThePredictedClass) {
  for (const v1::Head::Kind kind : {v1::Head::BINARY, v1::Head::MULTICLASS}) {
    const std::string builders = StrCat(kNet, ",", kTrees, ", {extra_trees: {trees: 4}}");
    const Subject subject(RunJob(SampleCsv(kind, 300), JobOf(builders)), SampleCsv(kind, 20, 2));
    const Matrix<double> chances = subject.model.Predict(subject.table);
    const Explanation explanation = subject.Explain();
    for (size_t row = 0; row < chances.rows(); ++row) {
      const auto best = std::ranges::max_element(chances[row]);
      double mean_log = 0;
      for (const double chance : chances[row]) mean_log += std::log(chance) / 3;
      EXPECT_EQ(explanation.classes[row],
                subject.model.head().classes(static_cast<int>(best - chances[row].begin())));
      EXPECT_NEAR(SumOf(explanation.shares, row),
                  std::log(*best) - (kind == v1::Head::BINARY ? std::log1p(-*best) : mean_log),
                  1e-9);
    }
  }
}

TEST(Explain, SplitsEveryKindOfWeightWithNothingButRoundingLeftOver) {
  for (const char* weights : {"scalar, bias: true", "vector", "matrix"}) {
    std::string job =
        JobOf(StrCat(kNet, ",", kTrees),
              StrCat("ensemblers: {complexity_regularized: {weights: ", weights, "}}"));
    if (weights == std::string("matrix")) job.replace(0, 8, "folds: 1");
    const Subject subject(RunJob(SampleCsv(v1::Head::MULTICLASS, 300), job),
                          SampleCsv(v1::Head::MULTICLASS, 10, 2));
    const Shares shares = subject.SplitLogit(1);
    const Matrix<double> logits = subject.model.Logits(subject.table);
    for (size_t row = 0; row < logits.rows(); ++row) {
      EXPECT_NEAR(SumOf(shares, row), logits[row][1], 1e-5) << weights;
      EXPECT_EQ(shares.bases[row], shares.bases[0]) << weights;
    }
  }
}

TEST(Explain, AddsUpToEachKindOfNumber) {
  for (const char* head : {"label: price", "label: price\nmetric: rmsle",
                           "label: visits\ntask: poisson", "label: price\ntask: quantile"}) {
    const Subject subject(RunJob(HousesCsv(300), JobOf(StrCat(kNet, ",", kTrees), head)),
                          HousesCsv(10, 2));
    const Matrix<double> predictions = subject.model.Predict(subject.table);
    const Explanation explanation = subject.Explain();
    EXPECT_FALSE(explanation.has_classes);
    for (size_t row = 0; row < predictions.rows(); ++row) {
      EXPECT_NEAR(SumOf(explanation.shares, row), predictions[row][predictions.columns() / 2], 1e-9)
          << head;
      EXPECT_NEAR(explanation.shares.bases[row], explanation.shares.bases[0], 1e-9) << head;
    }
  }
}

TEST(Explain, TakesAHeadAndAClass) {
  const Subject subject(
      RunJob(HousesCsv(300),
             JobOf(kNet, "heads: {price: regression, sold: binary, amenities: multilabel}")),
      HousesCsv(5, 2));
  const Matrix<double> predictions = subject.model.Predict(subject.table);
  const auto log_odds = [&](size_t k) {
    return std::log(predictions[0][k] / (1 - predictions[0][k]));
  };
  EXPECT_NEAR(SumOf(subject.Explain().shares, 0), predictions[0][0], 1e-9);
  EXPECT_NEAR(SumOf(subject.Explain({"sold", "no"}).shares, 0), log_odds(1), 1e-6);
  EXPECT_NEAR(SumOf(subject.Explain({"amenities", "metro"}).shares, 0), log_odds(4), 1e-6);
  const auto refusal = [&](const ExplainOptions& options) {
    return ExplainRows(subject.model, subject.text, subject.table, options);
  };
  EXPECT_TRUE(Refused(refusal({"sole"}), "'sold'"));
  EXPECT_TRUE(Refused(refusal({"sold", "maybe"}), "'maybe'"));
  EXPECT_TRUE(Refused(refusal({"price", "high"}), "no classes"));
}

TEST(Explain, GivesARowTheSameSharesAloneAndOnOneThread) {
  const ModelFile file = RunJob(SampleCsv(v1::Head::BINARY, 200), JobOf(StrCat(kNet, ",", kTrees)));
  const Subject many(file, SampleCsv(v1::Head::BINARY, 70, 2));
  const Subject one(file, SampleCsv(v1::Head::BINARY, 1, 2));
  const Shares alone = tbb::task_arena(1).execute([&] { return one.Explain().shares; });
  const Shares among_others = many.Explain().shares;
  EXPECT_TRUE(std::ranges::equal(alone.contributions[0], among_others.contributions[0]));
}

TEST(Explain, ServesModelsOfEarlierFormats) {
  for (const char* format : {"2", "3", "4"}) {
    const std::string path = StrCat(ACCRETE_SOURCES "/tests/data/format-", format);
    const Subject subject(Must(ReadModelFile(path + ".accrete")),
                          std::string(Must(ReadFile(path + ".csv")).bytes()));
    EXPECT_NEAR(SumOf(subject.SplitLogit(0), 3), subject.model.Logits(subject.table)[3][0], 1e-4)
        << format;
  }
}

TEST(Explain, LeavesATreeWithASharedNodeToTheEstimate) {
  ModelFile file = RunJob(SampleCsv(v1::Head::BINARY, 200), JobOf(kTrees));
  FoldModel fold = Must(UnpackFoldModel(file.folds[0]));
  Blob& stored = std::get<Forest>(fold.family).nodes;
  std::vector nodes(stored.As<kernels::Node>().begin(), stored.As<kernels::Node>().end());
  nodes[1] = {.slot = 1, .jump = 1};
  stored = Blob::Own(std::move(nodes));
  file.folds[0] = PackFoldModel(fold);
  const Model model = Must(Model::Load(file));
  EXPECT_FALSE(TreeShap::For(model, Inputs(model), 0).has_value());
  EXPECT_TRUE(TreeShap::For(model, Inputs(model), 1).has_value());
}

}  // namespace
}  // namespace accrete
