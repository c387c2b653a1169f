// One test for each fault of AdaNet's that docs/adanet.md lists.

#include <cmath>

#include "ensemble/generators/generator.h"
#include "ensemble/mixing/evaluator.h"
#include "ensemble/search/selection.h"
#include "subnetworks/training/batches.h"
#include "tests/support/checks.h"
#include "tests/support/mixing.h"

namespace accrete {
namespace {

using absl::StrCat;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string& Csv() {
  static const std::string kCsv = SampleCsv(v1::Head::REGRESSION, 150);
  return kCsv;
}

// The second builder learns far more than the first.
std::string PoolJob(const std::string& options) {
  return "folds: 2\ngenerator: {pool: {builders: {weak: {net: {steps: 1}}, strong: {net: {hidden: "
         "[8], batch_size: 16}}}}}\n" +
         options;
}

TEST(UnlikeAdaNet, TheOptimiserCountsThePenaltyOnce) {
  // The one logit is the label, so the loss is (w - 1)^2, and a price of 0.4 moves w to 0.8.
  const Dataset dataset = DatasetOf("x,y\n1,-1\n2,1\n", "{folds: 0, task: regression}");
  MixInputs inputs = RandomOutputs(dataset.head, dataset.targets, 1);
  std::ranges::copy(dataset.targets.labels, inputs.held_out.subnetworks[0].logits.values().begin());
  inputs.trains_on_all = true;
  const v1::MixTask task = MixTaskOf(
      "ensemblers: {complexity_regularized: {lambda: 0.1, beta: 0.2, optimizer: {kind: sgd}}}",
      {2});
  const v1::CandidateReport report = Mix(task, inputs).candidates(0);
  EXPECT_NEAR(report.members(0).weight(), 0.8, 1e-4);
  EXPECT_NEAR(report.objective(), 0.04 + 0.32, 1e-4);
}

TEST(UnlikeAdaNet, ACandidateThatIsNotANumberLosesAndTheJobGoesOn) {
  const std::string wild =
      "{complexity_regularized: {negative: true, optimizer: {kind: sgd, learning_rate: 100}}}";
  const ModelFile model = RunJob(
      Csv(), PoolJob("iterations: 2\nselection: moving_average\nensemblers: [" + wild + ", mean]"));
  ASSERT_EQ(model.manifest.iterations_size(), 2);
  EXPECT_THAT(model.manifest.iterations(0).candidates(1).failure(),
              HasSubstr("not a finite number"));
  EXPECT_TRUE(FinalWinner(model).ensembler().has_mean());
  EXPECT_THAT(
      [&] {
        RunJob(Csv(),
               "{iterations: 1, folds: 2, generator: {simple_dnn: {net: {batch_size: 8}}}, "
               "ensemblers: [" +
                   wild + "]}");
      },
      testing::ThrowsMessage<std::runtime_error>(HasSubstr("not a finite number")));
}

TEST(UnlikeAdaNet, TheIterationThatReachesALimitIsCommittedLikeAnyOther) {
  const ModelFile model = RunJob(Csv(),
                                 "{folds: 2, max_steps: 25, max_iteration_steps: 10, force_grow: "
                                 "true, generator: simple_dnn, selection: moving_average}");
  std::vector<double> steps;
  for (const v1::IterationReport& report : model.manifest.iterations())
    steps.push_back(report.subnetworks(0).steps());
  EXPECT_THAT(steps, ElementsAre(10, 10, 5));
  EXPECT_EQ(model.manifest.members_size(), 3);
}

TEST(UnlikeAdaNet, TheIncumbentIsScoredOnItsChallengersBatches) {
  const Dataset dataset = DatasetOf(Csv());
  v1::MixTask task =
      MixTaskOf("{ensemblers: mean, selection: moving_average, mixing: {batch_size: 4}}", {0});
  const MixInputs inputs = RandomOutputs(dataset.head, dataset.targets, 1);
  const v1::CandidateReport first = Mix(task, inputs).candidates(0);
  *task.mutable_incumbent() = first;
  task.set_seed(1);
  const v1::MixResult again = Mix(task, inputs);
  EXPECT_NE(again.incumbent_score(), first.score());
  EXPECT_EQ(again.incumbent_score(), again.candidates(0).score());

  const ModelFile model =
      RunJob(Csv(), PoolJob("iterations: 2\nselection: moving_average\nmixing: {batch_size: 4}"));
  EXPECT_NE(model.manifest.iterations(1).candidates(0).score(),
            Winner(model.manifest.iterations(0))->score());
}

TEST(UnlikeAdaNet, TheMeanIsOfAllMembers) {
  const ModelFile model =
      RunJob(Csv(), PoolJob("iterations: 2\nforce_grow: true\nstrategies: all\nensemblers: mean"));
  EXPECT_THAT(WeightsOf(FinalWinner(model)), ElementsAre(0.25, 0.25, 0.25, 0.25));
}

TEST(UnlikeAdaNet, AReplayHasEveryIterationAndTrainsOnlyItsWinners) {
  const std::string pool =
      "folds: 2\nensemblers: mean\ngenerator: {pool: {builders: {weak: {net: {steps: 1}}, strong: "
      "{net: {hidden: [8], batch_size: 16}, every: 2}}}}\n";
  const ModelFile original = RunJob(Csv(), pool + "iterations: 3");
  std::vector<int> indices;
  for (const v1::IterationReport& report : original.manifest.iterations())
    indices.push_back(report.replay_index());
  ASSERT_THAT(indices, ElementsAre(1, 0, testing::AnyOf(0, 2)));

  const ModelFile replayed =
      RunJob(Csv(), pool + StrCat("force_grow: true\nreplay: [1, 0, ", indices[2], "]"));
  EXPECT_EQ(MemberNames(replayed), MemberNames(original));
  EXPECT_TRUE(std::ranges::equal(PredictionsOf(replayed, Csv()).values(),
                                 PredictionsOf(original, Csv()).values()));
  for (const v1::IterationReport& report : replayed.manifest.iterations()) {
    EXPECT_EQ(report.replay_index(), indices[report.iteration()]);
    for (const v1::SubnetworkReport& one : report.subnetworks())
      EXPECT_EQ(one.folds(), one.included() ? 2 : 0) << one.name();
  }
  // It overrides the scores, and past its end they count again.
  EXPECT_THAT(MemberNames(RunJob(Csv(), pool + "replay: [0, 1]\niterations: 3")),
              ElementsAre("t0_weak", "t1_weak", "t2_strong"));
}

TEST(UnlikeAdaNet, TheEvaluatorWeighsAShortLastBatchByItsExamples) {
  const Dataset dataset = DatasetOf("x,y\n1,0\n2,0\n3,0\n4,0\n5,10\n",
                                    "heads: {y: {task: regression, standardize: false}}");
  const v1::JobSpec spec = Spec("selection: {evaluator: {metric: loss, steps: 2, batch_size: 4}}");
  EXPECT_EQ(ScoreByEvaluator(spec.selection().evaluator(), dataset.head, Matrix<double>(5, 1),
                             dataset.targets, 0),
            100.0 / 5);
}

TEST(UnlikeAdaNet, AResumedRunGoesOnFromItsPlaceInTheRows) {
  const Dataset dataset = DatasetOf(Csv());
  const v1::Builder builder = Recipe(
      "net: {batch_size: 7, steps: 100, layers: {x: input, h: {inputs: x, dense: 8}, n: {inputs: "
      "h, "
      "batch_norm: {}}, out: {inputs: n, dense: {}}}}");
  FeatureStore store(dataset);
  const std::vector<Row> held_out = LastQuarter(dataset);
  const std::vector<Row> training = RowRange(0, held_out.front());
  const auto start = [&] { return Must(StartTraining(builder, {store, training, held_out, 7})); };
  auto trainer = start();
  int resumes = 0;
  for (Must(trainer->Advance(0)); !trainer->done(); Must(trainer->Advance(0)), ++resumes) {
    Checkpoint saved;
    trainer->Carry(saved);
    Checkpoint restored(saved.Pack());
    (trainer = start())->Carry(restored);
  }
  EXPECT_GT(resumes, 2);
  EXPECT_EQ(PackFoldModel(Must(trainer->Finish()).model).bytes(),
            PackFoldModel(TrainOn(dataset, builder).model).bytes());
}

TEST(UnlikeAdaNet, DebugChecksTheTableAndLeavesItAsItIs) {
  const std::string clean = HousesCsv(40);
  EXPECT_EQ(PackDataset(DatasetOf(clean, "{label: price, debug: true}")).bytes(),
            PackDataset(DatasetOf(clean, "label: price")).bytes());
  for (const std::string row :
       {"inf,2,d1,1,1,no,1,", "NaN,2,d1,1,1,no,1,", ",2,d1,1,1,no,1,", "9,2,d1,1,,no,1,"}) {
    EXPECT_TRUE(Prepare(clean + row + "\n", "label: price").ok());
    EXPECT_TRUE(Refused(Prepare(clean + row + "\n", "{label: price, debug: true}"), "line 42"))
        << row;
  }
}

TEST(UnlikeAdaNet, AMemberThatHasLeftIsNotAmongTheIncumbentsReports) {
  const ModelFile model =
      RunJob(Csv(), PoolJob("iterations: 2\nforce_grow: true\nstrategies: solo"));
  const std::vector reports(model.manifest.iterations().begin(), model.manifest.iterations().end());
  ASSERT_TRUE(reports[0].subnetworks(1).included());
  const TableShape shape;
  const SearchHistory history{shape, 0, reports, &FinalWinner(model)};
  ASSERT_EQ(history.MemberReports().size(), 1);
  EXPECT_EQ(history.MemberReports()[0]->name(), "t1_strong");
}

}  // namespace
}  // namespace accrete
