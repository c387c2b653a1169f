// What a spec's options do to a whole job, and which of them a table rules out.

#include <cmath>

#include "absl/strings/str_split.h"
#include "ensemble/metrics/metrics.h"
#include "ensemble/model/model.h"
#include "ensemble/search/feasibility.h"
#include "subnetworks/heads/head.h"
#include "table/read/csv.h"
#include "table/schema/labels.h"
#include "tests/support/checks.h"
#include "tests/support/mixing.h"

namespace accrete {
namespace {

using absl::StrCat;
using testing::ElementsAre;

constexpr const char* kLabels = "price, sold, visits, amenities, appraisal";

std::string Job(const std::string& options) {
  return StrCat("{ignore: [", kLabels, "], ", options, "}");
}
std::string Pool(const std::string& builders) {
  return "generator: {pool: {builders: {" + builders + "}}}";
}

v1::Evaluation Score(const ModelFile& file, const std::string& csv) {
  const Model model = Must(Model::Load(file));
  const TextTable text = Must(ParseCsv(csv));
  const LabelledRows labelled = Must(ReadLabels(text, model.head()));
  return Evaluate(model.head(), model.Logits(Must(model.Convert(text, labelled.rows))),
                  labelled.targets);
}

struct Change {
  std::string name;
  std::string
      before;  // Options of the job, then "|", then those of its one net, then of its builder.
  std::string after;
};

void PrintTo(const Change& change, std::ostream* out) { *out << change.name; }

class Option : public testing::TestWithParam<Change> {
 protected:
  // The predictions, and the scores that selection saw.
  static std::vector<double> OutcomeOf(const std::string& options) {
    std::vector<std::string> parts = absl::StrSplit(options, '|');
    parts.resize(3);
    const std::string csv = HousesCsv(90);
    const ModelFile model = RunJob(
        csv,
        Job(StrCat("heads: {price: quantile}, folds: 1, iterations: 2, force_grow: true, ",
                   Pool(StrCat("a: {complexity: 1, net: {hidden: [6], dropout: 0.2, steps: 30, ",
                               parts[1], "}, ", parts[2], "}")),
                   ", ", parts[0])));
    const Matrix<double> predictions = PredictionsOf(model, csv);
    std::vector<double> outcome(predictions.values().begin(), predictions.values().end());
    outcome.push_back(FinalWinner(model).score());
    return outcome;
  }
};

TEST_P(Option, ChangesTheModelOrItsSelection) {
  EXPECT_NE(OutcomeOf(GetParam().after), OutcomeOf(GetParam().before));
}

std::string Weights(const std::string& options, const std::string& more = "") {
  return StrCat("ensemblers: {complexity_regularized: {optimizer: adam, ", options,
                "}}, mixing: {steps: 20, ", more, "}");
}

INSTANTIATE_TEST_SUITE_P(
    Every, Option,
    testing::Values(
        Change{"optimizer", "", Weights("")},
        Change{"vector", Weights(""), Weights("weights: vector")},
        Change{"matrix", Weights(""), Weights("weights: matrix")},
        Change{"bias", Weights(""), Weights("bias: true")},
        Change{"warm_start", Weights(""), Weights("warm_start: true")},
        Change{"schedule", Weights(""), Weights("schedule: cosine")},
        Change{"mixing_batch", Weights(""), Weights("", "batch_size: 2")},
        Change{"mixing_rows", "", "mixing: {rows: training}"},
        Change{"replicate", Weights(""), Weights("") + ", replicate_ensemble_in_training: true"},
        Change{"replicate_layers", "|connections: true",
               "replicate_ensemble_in_training: true|connections: true"},
        Change{"decay", "selection: moving_average, mixing: {batch_size: 2}",
               "selection: {moving_average: {adanet_loss_decay: 0.5}}, mixing: {batch_size: 2}"},
        Change{"metric", "selection: evaluator", "selection: {evaluator: pinball}"},
        Change{"evaluator_rows", "selection: evaluator",
               "selection: {evaluator: {rows: training}}"},
        Change{"evaluator_batch", "selection: {evaluator: {steps: 1}}",
               "selection: {evaluator: {steps: 1, batch_size: 3}}"},
        Change{"max_iteration_steps", "", "max_iteration_steps: 9"},
        Change{"raw", "", "|raw: true"}, Change{"connections", "", "|connections: true"},
        Change{"distillation", "", "|distillation: adaptive"},
        Change{"teacher",
               "ensemblers: {complexity_regularized: {bias: true}}|distillation: adaptive",
               "ensemblers: {complexity_regularized: {bias: true}}|distillation: born_again"},
        Change{"teacher_weight", "|distillation: adaptive", "|distillation: {weight: 3}"},
        Change{"sample", "", "||sample: {}"},
        Change{"replace", "||sample: 0.5", "||sample: {share: 0.5, replace: false}"},
        Change{"columns", "", "||columns: [area]"}));

TEST(Evaluator, PicksTheBestOrTheWorstByItsGoal) {
  const auto winner = [](const std::string& evaluator) {
    return MemberNames(RunJob(
        HousesCsv(120),
        Job("label: sold, folds: 2, iterations: 1, selection: {evaluator: " + evaluator + "}, " +
            Pool("blind: {net: {}, columns: [district]}, sharp: {net: {batch_size: 8}}"))));
  };
  EXPECT_THAT(winner("auc"), ElementsAre("t0_sharp"));
  EXPECT_THAT(winner("{metric: auc, goal: minimize}"), ElementsAre("t0_blind"));
}

class Weighed : public testing::TestWithParam<const char*> {};

// With `folds: 0` the report is of the very rows that are predicted here.
TEST_P(Weighed, ModelsPredictWhatMixingScored) {
  const std::string csv = HousesCsv(100);
  const ModelFile model = RunJob(
      csv,
      Job(StrCat(
          "heads: {price: {}, district: {}}, folds: 0, iterations: 2, strategies: all, "
          "force_grow: true, mixing: {rows: training}, ensemblers: "
          "{complexity_regularized: {",
          GetParam(), "}}, ",
          Pool("trees: {boosted_trees: {rounds: 5}}, net: {net: {hidden: [5], connections: true}}, "
               "graph: {net: {outputs: {price: p, district: d}, layers: {x: input, h: {inputs: x, "
               "dense: 3}, p: {inputs: h, dense: {}}, d: {inputs: x, dense: {}}}}}"))));
  EXPECT_NEAR(Score(model, csv).loss(), FinalWinner(model).evaluation().loss(), 0.01);
}

INSTANTIATE_TEST_SUITE_P(Every, Weighed,
                         testing::Values("", "weights: vector, bias: true, negative: true",
                                         "weights: matrix, bias: true, warm_start: true"));

class EveryHead : public testing::TestWithParam<const char*> {};

TEST_P(EveryHead, IsLearnedTogetherWithTheOthers) {
  const ModelFile model = RunJob(
      HousesCsv(600),
      Job(StrCat(
          "folds: 2, iterations: 1, heads: {price: {}, sold: {}, visits: poisson, amenities: "
          "multilabel, range: {column: price, task: quantile}}, ",
          Pool(StrCat("a: {", GetParam(), "}")))));
  const std::string fresh = HousesCsv(1000, 2);
  const v1::Evaluation evaluation = Score(model, fresh);
  int headlines = 0;
  for (const v1::Score& score : evaluation.scores()) {
    if (score.metric() == "coverage") {
      EXPECT_NEAR(score.value(), 0.8, 0.12);
    }
    if (!score.has_standard_error()) continue;
    EXPECT_LT(score.value(), 0.65 * score.prior()) << score.head();
    ++headlines;
  }
  EXPECT_EQ(headlines, 5);
}

INSTANTIATE_TEST_SUITE_P(Every, EveryHead,
                         testing::Values("net: {hidden: [32], batch_size: 16}",
                                         "boosted_trees: {depth: 3, learning_rate: 0.2}"));

TEST(WarmStart, IsScoredAsTheModelThatItLeaves) {
  // The weights hardly move, so each member adds its 1/N to those before it.
  const ModelFile model =
      RunJob(HousesCsv(300), Job("label: price, folds: 2, iterations: 4, force_grow: true, mixing: "
                                 "{steps: 1}, ensemblers: "
                                 "{complexity_regularized: {warm_start: true, optimizer: sgd}}, " +
                                 Pool("a: {net: {batch_size: 8}}")));
  const double loss = Score(model, HousesCsv(1000, 2)).loss();
  EXPECT_GT(loss, 0.5);
  EXPECT_NEAR(FinalWinner(model).evaluation().loss(), loss, 0.25 * loss);
}

TEST(Mixing, TakesFewerStepsThanATimeLimitHasNoRoomFor) {
  const Dataset dataset = DatasetOf(HousesCsv(500), "label: price");
  v1::MixTask task = MixTaskOf(
      "{mixing: {steps: 10000000, batch_size: 500}, ensemblers: {complexity_regularized: {bias: "
      "true}}}",
      {0});
  task.set_seconds(1e-9);
  const double weight =
      Mix(task, RandomOutputs(dataset.head, dataset.targets, 1)).candidates(0).members(0).weight();
  EXPECT_GT(weight, 0.2);  // All its steps would take noise to 0.
}

TEST(Quantiles, NeverCross) {
  const Dataset dataset = DatasetOf(HousesCsv(50), "{label: price, task: quantile}");
  Random random(1);
  Matrix<double> logits(200, 3);
  for (double& logit : logits.values()) logit = 5 * random.Normal();
  const Matrix<double> quantiles = PredictAll(*MakeHead(dataset.head), logits);
  for (size_t row = 0; row < quantiles.rows(); ++row)
    EXPECT_TRUE(std::ranges::is_sorted(quantiles[row]));
}

TEST(Connections, CarryAnEarlierNetsLayerUnchangedAndOnlyOnce) {
  const ModelFile model = RunJob(
      HousesCsv(80),
      Job("label: price, folds: 2, iterations: 3, force_grow: true, " +
          Pool("a: {net: {hidden: [4, 4], connections: true, optimizer: {weight_decay: 1}}}")));
  const auto parameters = [&](int section, const std::string& layer) {
    const Net net = std::get<Net>(Must(UnpackFoldModel(model.folds[section])).family);
    EXPECT_EQ(std::ranges::count(net.graph.layers(), layer, &v1::Layer::name), 1);
    const auto place =
        std::ranges::find(net.graph.layers(), layer, &v1::Layer::name) - net.graph.layers().begin();
    const std::span<const float> own = Must(Plan::Compile(net.graph, {1000, 1}))
                                           .ParametersOf(static_cast<int>(place))
                                           .Of(net.parameters.As<float>());
    return std::vector(own.begin(), own.end());
  };
  for (const int fold : {0, 1}) {
    EXPECT_EQ(parameters(4 + fold, "t0_a/dense_0"), parameters(fold, "dense_0"));
    EXPECT_EQ(parameters(4 + fold, "t1_a/dense_1"), parameters(2 + fold, "dense_1"));
  }
}

TEST(Distillation, PullsANetTowardsItsTeacher) {
  const std::string csv = HousesCsv(200);
  // The teacher sees only the district, so a net that heeds it does worse.
  const auto loss = [&](const std::string& options) {
    return RunJob(csv,
                  Job("label: price, folds: 2, iterations: 2, " +
                      Pool("t: {net: {batch_size: 8}, columns: [district], last_iteration: 0}, s: "
                           "{first_iteration: 1, net: {batch_size: 8, " +
                           options + "}}")))
        .manifest.iterations(1)
        .subnetworks(0)
        .evaluation()
        .loss();
  };
  EXPECT_GT(loss("distillation: {weight: 10}"), 3 * loss(""));
}

TEST(Pool, VariesByIterationAndEndsWithItsLastBuilder) {
  const ModelFile model =
      RunJob(HousesCsv(40),
             Job("label: price, folds: 2, iterations: 9, " +
                 Pool("a: {net: {}, every: 2, last_iteration: 2}, b: {net: {}, first_iteration: 1, "
                      "last_iteration: 2}")));
  std::vector<std::string> names;
  for (const v1::IterationReport& report : model.manifest.iterations()) {
    for (const v1::SubnetworkReport& one : report.subnetworks()) names.push_back(one.name());
  }
  EXPECT_THAT(names, ElementsAre("t0_a", "t1_b", "t2_a", "t2_b"));
}

TEST(Submit, RefusesWhatTheTableRulesOutByItsPlaceInTheSpec) {
  const auto graph = [](const std::string& layers, const std::string& more = "") {
    return Pool("g: {net: {" + more + "layers: {x: {input: [area, district]}, " + layers + "}}}");
  };
  const std::string out = "out: {inputs: x, dense: {}}";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"label: price, " + graph("h: {inputs: x, dense: 4}, s: {inputs: [x, h], add: {}}, out: "
                                "{inputs: s, dense: {}}"),
       "builders[0] ('g'): layers[2] ('s'): it adds 'x' of width 5 and 'h' of width 4"},
      {"label: price, " + graph("out: {inputs: x, dense: 2}"),
       "has 1 logit, but the layer 'out' gives 2"},
      {"label: price, " + graph("h: {inputs: x, dense: {}}, out: {inputs: h, dense: {}}"),
       "layers[1] ('h'): it needs `units`"},
      {"label: price, " + graph("z: {input: aera}, out: {inputs: [x, z], dense: {}}"),
       "layers[1] ('z'): there is no column 'aera' to learn from; the nearest are 'area'"},
      {"label: price, " + graph("z: {frozen: nope}, out: {inputs: [x, z], dense: {}}"),
       "no net of the pool has a layer 'nope'"},
      {"heads: [price, sold], " + graph(out, "outputs: {price: out}, "),
       "the head 'sold' has none"},
      {"label: price, " + graph(out, "outputs: {prize: out}, "), "there is no head 'prize'"},
      {"label: price, " + Pool("a: {net: {}, columns: [size]}"), "no column 'size'"},
      {"heads: [price, sold], " + Pool("a: {extra_trees: {}}"), "extra trees serve one"},
      {"label: sold, " + Pool("a: {net: {}, log_link: true}"), "log_link needs"},
      {"label: price, " + Pool("a: {predictions: {columns: rooms}}"), "would win by memory"},
      {"label: price, selection: {evaluator: auc}",
       "has no metric 'auc'; choose adanet_loss, loss, rmse"},
      {"heads: [price, sold], selection: {evaluator: auc}", "its `head` must be one of"},
      {"label: price, generator: simple_dnn, replay: [1, 3]",
       "replay[1] is 3, but that iteration has 3 candidates"},
  };
  for (const auto& [options, words] : cases) {
    const std::string job = Job(options);
    EXPECT_TRUE(Refused(CheckFeasible(Spec(job), HeaderOf(DatasetOf(HousesCsv(40), job))), words));
  }
}

}  // namespace
}  // namespace accrete
