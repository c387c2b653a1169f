#include <cmath>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/random.h"
#include "proto/spec/parse.h"
#include "proto/spec/resolve.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using absl::StrCat;

// The label mostly rises with `up` and `day` and falls with `zip`, but each also has a stretch, or
// a category, in which it goes the other way. `zip` passes for a code too.
std::string WavyCsv(const std::string& task, uint64_t seed) {
  Random random(seed);
  return Lines("up,zip,day,other,kind,y", 500, [&](int /*row*/) {
    const double up = random.Uniform(-3, 3);
    const size_t zip = 100 + random.Below(20);
    const size_t month = 1 + random.Below(12);
    const double other = random.Normal();
    const size_t kind = random.Below(4);
    const double signal = (kind == 0 ? -0.5 : 1) * up + std::sin(3 * up) + 0.5 * up * other -
                          0.15 * static_cast<double>(zip - 110 + 10 * (zip % 2)) + std::sin(month) +
                          0.3 * random.Normal();
    const bool is_centred = task == "binary";
    return StrCat(
        random.Uniform() < 0.1 ? "" : StrCat(up), ",", zip,
        absl::StrFormat(",2024-%02d-15,", month), other, ",k", kind, ",",
        is_centred ? (signal > 0 ? 1 : 0) : std::exp(0.3 * std::clamp(signal, -9.0, 9.0)));
  });
}

// Ascending cells for one column, from far below its training range to far above.
std::vector<std::string> Sweep(int column, Random& random) {
  std::set<double> values = {-HUGE_VAL, -1e300, -1e6, 1e6, 1e300, HUGE_VAL};
  if (column == 2) values = {0, 999};
  while (values.size() < 60) {
    values.insert(column == 0   ? random.Uniform(-5, 5)
                  : column == 1 ? std::round(random.Uniform(360, 520)) / 4
                                : std::round(random.Uniform(620, 700)));
  }
  std::vector<std::string> cells;
  for (const double value : values) {
    const int months = static_cast<int>(std::clamp(value, 0.0, 999.0));
    cells.push_back(column == 2 ? absl::StrFormat("%d-%02d-15", 1970 + months / 12, 1 + months % 12)
                                : absl::StrFormat("%.17g", value));
  }
  return cells;
}

// A few rows, each with one column swept and the others fixed: at usual values, gaps or extremes.
struct Sweeps {
  Sweeps(int column, uint64_t seed) {
    Random random(DeriveSeed(seed, column));
    const std::vector<std::string> lines = absl::StrSplit(WavyCsv("binary", seed + 1), '\n');
    csv = lines[0] + "\n";
    for (int row = 1; row <= 25; ++row) {
      std::vector<std::string> cells = absl::StrSplit(lines[row], ',');
      if (row % 3 == 0) cells[random.Below(5)] = "";
      if (row % 4 == 0) cells[3] = StrCat(1e4 * random.Normal());
      if (row % 5 == 0) cells[4] = "unseen";
      for (const std::string& cell : Sweep(column, random)) {
        cells[column] = cell;
        absl::StrAppend(&csv, absl::StrJoin(cells, ","), "\n");
      }
    }
  }

  // Steps against the sign, and the largest rise or fall along it.
  std::pair<int, double> Follow(const ModelFile& model, int sign) const {
    const Matrix<double> predictions = PredictionsOf(model, csv);
    const size_t first = model.manifest.heads(0).kind() == v1::Head::BINARY ? 1 : 0;
    int violations = 0;
    double travel = 0;
    for (size_t row = 0; row < predictions.rows(); ++row) {
      for (size_t k = first; k < predictions.columns() && row % 60 > 0; ++k) {
        violations += sign * (predictions[row][k] - predictions[row - 1][k]) >= 0 ? 0 : 1;
        travel = std::max(travel, sign * (predictions[row][k] - predictions[row - row % 60][k]));
      }
    }
    return {violations, travel};
  }

  std::string csv;
};

constexpr const char* kMonotone =
    "columns: {up: {monotone: increasing}, zip: {monotone: decreasing}, day: {monotone: "
    "increasing}}\n";

// Even weights keep every kind of member in, however poor.
constexpr const char* kEveryKind = R"(
folds: 2
iterations: 2
strategies: all
force_grow: true
ensemblers: mean
generator:
  pool:
    builders:
      linear: {net: {epochs: 4}}
      net: {net: {hidden: [8, 8], periodic: {}, arithmetic: 4, connections: true, distillation: adaptive, averaging: 0.2, epochs: 6, batch_size: 32}}
      graph: {net: {layers: {in: {input: {}}, out: {dense: {}, inputs: in}}, epochs: 4}}
      trees: {boosted_trees: {depth: 5, learning_rate: 0.3, rounds: 20, features: {arithmetic: 6, crosses: 2}}}
)";
constexpr const char* kExtraTrees =
    "      forest: {extra_trees: {trees: 4, features: {arithmetic: 4}}}\n";
constexpr const char* kLogLinks =
    "      log_net: {log_link: true, net: {hidden: [8], epochs: 4}}\n"
    "      log_trees: {log_link: true, boosted_trees: {learning_rate: 0.3, rounds: 10}}\n";

struct Case {
  std::string task;
  std::string spec;
};

class MonotoneProperty : public testing::TestWithParam<int> {};

TEST_P(MonotoneProperty, HoldsInsideAndOutsideTheTrainingRange) {
  const std::vector<Case> cases = {
      {"binary", StrCat(kEveryKind, kExtraTrees)},
      {"regression", StrCat(kEveryKind, kExtraTrees, kLogLinks)},
      {"regression", StrCat(kEveryKind, kExtraTrees, kLogLinks, "metric: mae\n")},
      {"regression", StrCat(kEveryKind, kExtraTrees, "metric: rmsle\n")},
      {"quantile", kEveryKind},
      {"poisson", kEveryKind},
      {"binary", "iterations: 3\nfolds: 2\nmetric: f1\n"},
      {"regression", "iterations: 3\norder_by: day\n"}};
  const int seed = GetParam();
  const auto& [task, spec] = cases[seed];
  const ModelFile model =
      RunJob(WavyCsv(task, seed), StrCat(spec, kMonotone, "task: ", task, "\nseed: ", seed));
  for (const v1::IterationReport& iteration : model.manifest.iterations()) {
    for (const v1::SubnetworkReport& report : iteration.subnetworks())
      EXPECT_TRUE(report.failure().empty() || report.dropped()) << report.failure();
  }
  for (const auto& [column, sign] : {std::pair(0, 1), {1, -1}, {2, 1}}) {
    const auto [violations, travel] = Sweeps(column, seed).Follow(model, sign);
    EXPECT_EQ(violations, 0) << "column " << column;
    if (column == 0) {
      EXPECT_GT(travel, 0.03);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Constraints, MonotoneProperty, testing::Range(0, 8));

TEST(Monotone, IsNotWhatTheseTablesGiveAnyway) {
  const ModelFile model = RunJob(WavyCsv("binary", 0), kEveryKind);
  for (const auto& [column, sign] : {std::pair(0, 1), {1, -1}, {2, 1}})
    EXPECT_GT(Sweeps(column, 0).Follow(model, sign).first, 20);
}

TEST(Monotone, ColumnsAloneServeNetsAndBoostedTrees) {
  const std::string csv =
      Lines("x,y", 200, [](int row) { return StrCat(row, ",", row / 10.0 + row % 3 * 0.5); });
  for (const std::string family : {"linear", "nets", "boosted_trees"}) {
    const ModelFile model = RunJob(
        csv, "{iterations: 2, folds: 2, columns: {x: {monotone: increasing}}, families: " + family +
                 "}");
    const Matrix<double> ends = PredictionsOf(model, "x\n10\n190\n");
    EXPECT_GT(ends[1][0] - ends[0][0], 14) << family;
  }
}

TEST(Monotone, IsRefusedWhereItCannotHold) {
  const std::string csv = SampleCsv(v1::Head::BINARY, 60);
  EXPECT_TRUE(
      Refused(Prepare(csv, "columns: {colour: {monotone: increasing}}"), "without an order"));
  EXPECT_TRUE(
      Refused(Prepare(csv, "{ignore: a, columns: {a: {monotone: increasing}}}"), "no input"));
  const std::string column = "label: y\ncolumns: {a: {monotone: increasing}}\n";
  EXPECT_TRUE(Refused(Prepare(SampleCsv(v1::Head::MULTICLASS, 60), column), "several classes"));
  const auto resolve = [&](const std::string& yaml) {
    return ResolveSpec(Must(ParseSpec(column + yaml)));
  };
  EXPECT_TRUE(Refused(resolve("ensemblers: {complexity_regularized: {negative: true}}"),
                      "negative weight"));
  EXPECT_TRUE(Refused(resolve("generator: {pool: {builders: {p: {predictions: {columns: b}}}}}"),
                      "need not be monotone"));
  EXPECT_TRUE(Refused(resolve("families: linear\ngenerator: simple_dnn"), "--families"));
}

TEST(Families, AreAllThatThePortfolioTries) {
  const auto kinds = [](const std::string& families) {
    std::set<std::string> tried;
    const ModelFile model = RunJob(SampleCsv(v1::Head::BINARY, 120),
                                   "{iterations: 3, folds: 2, families: " + families + "}");
    for (const v1::IterationReport& iteration : model.manifest.iterations()) {
      for (const v1::SubnetworkReport& report : iteration.subnetworks()) {
        const v1::Builder& builder = report.builder();
        const bool is_linear = builder.net().hidden().empty() && !builder.net().has_periodic() &&
                               builder.net().arithmetic() == 0;
        tried.insert(builder.has_boosted_trees() ? "boosted"
                     : builder.has_extra_trees() ? "extra"
                     : is_linear                 ? "linear"
                                                 : "net");
      }
    }
    return tried;
  };
  EXPECT_THAT(kinds("linear"), testing::ElementsAre("linear"));
  EXPECT_THAT(kinds("[boosted_trees, extra_trees]"), testing::ElementsAre("boosted", "extra"));
}

}  // namespace

}  // namespace accrete
