#include "proto/spec/parse.h"
#include "proto/spec/resolve.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

absl::StatusOr<v1::JobSpec> Read(const std::string& text) {
  absl::StatusOr<v1::JobSpec> spec = ParseSpec(text);
  if (!spec.ok()) return spec;
  if (spec->heads().empty()) spec->set_label("y");
  return ResolveSpec(*spec);
}

TEST(Spec, ReadsYamlAndJsonAlike) {
  const v1::JobSpec yaml =
      Spec("generator: simple_dnn\nstrategies: all\nensemblers: [mean]\nseed: 3");
  const v1::JobSpec json = Spec(
      R"({"generator": {"simple_dnn": {}}, "strategies": ["all"], "ensemblers": [{"mean": {}}], "seed": 3})");
  EXPECT_EQ(yaml.DebugString(), json.DebugString());
  EXPECT_EQ(yaml.generator().simple_dnn().net().activation(), v1::DenseLayer::RELU);
  EXPECT_EQ(yaml.strategies(0), v1::JobSpec::ALL);
  EXPECT_TRUE(yaml.ensemblers(0).has_mean());
}

TEST(Spec, TakesNamedThingsAsAListOrAMap) {
  EXPECT_EQ(Spec("columns: {name: {type: text}, day: {date_order: day_first}}").DebugString(),
            Spec("columns: [{name: name, type: text}, {name: day, date_order: day_first}]")
                .DebugString());
}

TEST(Spec, HasAMinuteUnlessItHasAnotherLimit) {
  EXPECT_EQ(TimeLimit(Spec()), 60);
  EXPECT_EQ(TimeLimit(Spec("iterations: 3")), std::nullopt);
  EXPECT_EQ(TimeLimit(Spec("time: 1h30m")), 5400);
  EXPECT_EQ(TimeLimit(Spec("time: 2.5")), 2.5);
}

TEST(Spec, GrowsForAdaNetsGeneratorsAndPoolsForThePortfolio) {
  EXPECT_EQ(Spec().strategies(0), v1::JobSpec::POOL);
  EXPECT_EQ(Spec("force_grow: true").strategies(0), v1::JobSpec::GROW);
  EXPECT_EQ(Spec("generator: simple_dnn").strategies(0), v1::JobSpec::GROW);
}

TEST(Spec, WritesOutItsDefaultsOnce) {
  const v1::JobSpec spec = Spec("generator: {pool: {builders: {name: a, net: {}}}}");
  EXPECT_TRUE(spec.generator().pool().builders(0).net().optimizer().has_learning_rate());
  EXPECT_EQ(Must(ResolveSpec(spec)).DebugString(), spec.DebugString());
}

TEST(Spec, RefusalsNameTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"seed: 1\niteratons: 3", "line 2: unknown key 'iteratons'; the nearest are 'iterations'"},
      {"seed: 1\nseed: 2", "line 2: 'seed' is given twice"},
      {"seed: -1", "seed must be a whole number from 0"},
      {"iterations: many", "iterations must be a whole number"},
      {"iterations: 0", "iterations is 0, but must be from 1"},
      {"strategies: [grow, best]", "strategies must be one of solo, grow, all, pool"},
      {"strategies: [grow, grow]", "listed twice"},
      {"ensemblers: [{complexity_regularized: {beta: .nan}}]",
       "ensemblers[0].complexity_regularized.beta is nan"},
      {"generator: {simple_dnn: {}, portfolio: {}}", "exclude each other"},
      {"generator: {simple_dnn: {net: {hidden: [4]}}}", "chooses `hidden` itself"},
      {"generator: pool", "needs at least one"},
      {"generator: {pool: {builders: [{name: a}]}}", "needs `net`"},
      {"generator: {pool: {builders: [{name: a, net: {}}, {name: a, net: {}}]}}", "two builders"},
      {"group: y", "cannot also"},
      {"order_gap: 7d", "needs --order-by"},
      {"{order_by: t, group: g}", "cannot go with"},
      {"seed: " + std::string(100000, '['), "not YAML or JSON"},
      {"time: soon", "not a length of time"},
      {"time: -5s", "not a length of time"},
      {"seed: [1", "not YAML or JSON"},
      {"- seed", "expected options"},
      {"seed: 1\n---\nseed: 2", "more follows"},
      {",a,b", "stray comma"},
  };
  for (const auto& [text, words] : cases) EXPECT_TRUE(Refused(Read(text), words)) << text;
}

std::string NetWith(const std::string& options) {
  return "generator: {pool: {builders: {a: {net: {" + options + "}}}}}";
}

TEST(Spec, RefusesAMalformedGraphByItsPlace) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"x: input, a: {inputs: [x, b], dense: 2}, b: {inputs: a, dense: 2}",
       "builders[0] ('a'): layers[1] ('a'): the layers form a cycle (b reads a reads b)"},
      {"x: input, a: {inputs: xx, dense: 2}", "layers[1] ('a'): there is no layer 'xx'"},
      {"a: {dense: 2}", "layers[0] ('a'): it needs `inputs`"},
      {"x: {input: [p, y]}", "layers[0] ('x'): 'y' is a label"},
      {"x: input, spare: input, a: {inputs: x, dense: 2}",
       "layers[1] ('spare'): no output depends"},
      {"x: input, a: {inputs: x}", "layers[1] ('a'): it needs a kind"},
      {"x: input, a: {inputs: x, add: {}}", "at least two `inputs`"},
  };
  for (const auto& [layers, words] : cases)
    EXPECT_TRUE(Refused(Read(NetWith("layers: {" + layers + "}")), words)) << layers;
}

TEST(Spec, RefusesOptionsThatWouldChangeNothingOrCannotWork) {
  const auto weights = [](const std::string& options) {
    return "ensemblers: {complexity_regularized: {" + options + "}}";
  };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {NetWith("dropout: 0.1"), "`dropout` would change nothing, as the net has no `hidden`"},
      {NetWith("hidden: [2, 3], residual: true"), "`residual` would"},
      {NetWith("hidden: 2, layers: {x: input}"), "`hidden` would"},
      {NetWith("steps: 5, epochs: 5"), "`epochs` would"},
      {NetWith("optimizer: {kind: sgd, beta1: 0.5}"), "`beta1` would"},
      {NetWith("schedule: {kind: cosine, warm_up: 0.5}"), "`warm_up` would"},
      {NetWith("") + "\n" + weights("lambda: 1"), "no builder of the pool has a `complexity`"},
      {NetWith("distillation: adaptive") + "\nlookahead: 1", "cannot go with `lookahead`"},
      {NetWith("") + "\nreplicate_ensemble_in_training: true", "no net has dropout"},
      {"replicate_ensemble_in_training: true", "no ensembler has an `optimizer`"},
      {weights("train_weights: false, bias: true"), "`bias` would"},
      {weights("bias: true, evenness: 5"), "`evenness` would"},
      {weights("weights: matrix") + "\nfolds: 2", "need a single fold"},
      {"mixing: {steps: 5}", "mixing: `steps` would"},
      {"selection: {evaluator: {batch_size: 5}}", "`batch_size` would"},
      {"{iterations: 5, patience: 2}", "`patience` would"},
      {"{generator: simple_dnn, reserves: 2}", "`reserves` would"},
      {"replay: [0]", "depend on the losers too"},
      {"selection: {evaluator: coverage}", "or give `goal`"},
      {"generator: {pool: {builders: [{net: {}, every: 2}]}}", "no builder for iteration 1"},
      {NetWith("distillation: adaptive") + "\nmixing: {rows: held_out}\n" +
           weights("weights: matrix"),
       "would give their labels away"},
      {"heads: {a: {loss_weight: 2}}", "there is no other head"},
      {"heads: {a: {quantiles: [0.5]}}", "heads[0]: `quantiles` would"},
      {"heads: {a: {task: quantile, quantiles: [0.5, 0.1]}}", "ascending"},
      {"{heads: [a], task: binary}", "take the place of --label"},
      {"generator: {pool: {builders: [{net: {}, first_iteration: 1}]}}",
       "no builder for iteration 0"},
      {"{group: g, generator: {pool: {builders: [{net: {}, file: f}]}}}", "could hold the groups"},
      {"generator: {pool: {builders: [{predictions: {columns: y}}]}}", "'y' is a label"},
      {"generator: {pool: {builders: [{predictions: {model: m}, sample: {}}]}}", "not trained"},
  };
  for (const auto& [text, words] : cases) EXPECT_TRUE(Refused(Read(text), words)) << text;
}

TEST(Spec, HasTheSameFingerprintWithAndWithoutItsDefaults) {
  v1::JobSpec older = Spec("seed: 1");
  older.clear_debug();
  EXPECT_EQ(Fingerprint(older), Fingerprint(Spec("seed: 1")));
  EXPECT_NE(Fingerprint(older), Fingerprint(Spec("seed: 2")));
}

TEST(Bounds, NeedTheirUnits) {
  EXPECT_EQ(SizeLimit(Spec("max_size: 1.5 MB")), 1.5e6);
  EXPECT_EQ(SizeLimit(Spec("max_size: 2KiB")), 2048);
  EXPECT_EQ(LatencyLimit(Spec("max_latency: 250us")), 250e-6);
  for (const std::string bound :
       {"max_size: '20'", "max_size: -1MB", "max_latency: '5'", "max_latency: 0s"})
    EXPECT_TRUE(Refused(ResolveSpec(Must(ParseSpec("label: y\n" + bound))), "with its unit"));
}

}  // namespace

}  // namespace accrete
