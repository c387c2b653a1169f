#include "ensemble/generators/cnn.h"

#include "ensemble/generators/forecast.h"
#include "ensemble/search/feasibility.h"
#include "proto/spec/parse.h"
#include "proto/spec/resolve.h"
#include "subnetworks/training/slow_copy.h"
#include "tests/support/checks.h"
#include "tests/support/signals.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using testing::ElementsAre;

std::string PoolOf(const std::string& builder) {
  return "folds: 2\niterations: 1\ngenerator: {pool: {builders: [" + builder + "]}}";
}

double LossOf(const ModelFile& model) { return FinalWinner(model).evaluation().loss(); }

TEST(Cnn, FindsADipWhereverItIsAndAFlatNetDoesNot) {
  const std::string csv = LightCurvesCsv(400);
  const ModelFile model =
      RunJob(csv, PoolOf("{net: {convolutions: {filters: [8], size: 5, ending: pool}, epochs: 25, "
                         "batch_size: 32, optimizer: {learning_rate: 0.02}}}"));
  EXPECT_LT(LossOf(model), 0.25);
  EXPECT_GT(LossOf(RunJob(csv, PoolOf("{net: {hidden: [32], epochs: 25, batch_size: 32}}"))), 0.5);
  const Matrix<double> chances = PredictionsOf(model, LightCurvesCsv(100, 2));
  int right = 0;
  for (size_t row = 0; row < 100; ++row) right += (chances[row][1] > 0.5) == (row % 2 == 0) ? 1 : 0;
  EXPECT_GT(right, 90);
}

TEST(Cnn, ResumesWithRandomProcessorsAndASlowCopyToTheSameBytes) {
  const Dataset dataset = DatasetOf(LightCurvesCsv(80));
  const v1::Builder builder = Recipe(
      "net: {convolutions: [4], processors: [random_flip, {random_shift: 3}], slow_copy: {decay: "
      "0.9, teach: 1}, epochs: 8, batch_size: 16}");
  FeatureStore store(dataset);
  const std::vector<Row> training = RowRange(0, 60);
  const std::vector<Row> held_out = LastQuarter(dataset);
  const FoldInputs inputs{store, training, held_out};
  const auto finish = [](Trainer& trainer) {
    while (!trainer.done()) Must(trainer.Advance(0));
    return std::string(PackFoldModel(Must(trainer.Finish()).model).bytes());
  };
  const auto first = Must(StartTraining(builder, inputs));
  Must(first->Advance(0));
  ASSERT_FALSE(first->done());
  Checkpoint saved;
  first->Carry(saved);
  const auto second = Must(StartTraining(builder, inputs));
  Checkpoint restored(saved.Pack());
  second->Carry(restored);
  ASSERT_TRUE(restored.IsRestored());
  EXPECT_TRUE(finish(*first) == finish(*second));
}

TEST(SlowCopy, IsAMeanAndThenAMovingAverage) {
  SlowCopy copy(Recipe("net: {slow_copy: 0.5}").net().slow_copy(), std::vector<float>{100});
  std::vector<float> trail;
  for (int step = 1; const float value : {4.0F, 8.0F, 2.0F}) {
    copy.Note({&value, 1}, step++);
    trail.push_back(copy.values()[0]);
  }
  EXPECT_THAT(trail, ElementsAre(4, 6, 4));
}

TEST(SlowCopy, CanBeAPeriodicCopy) {
  SlowCopy copy(Recipe("net: {slow_copy: {decay: 0, every: 2}}").net().slow_copy(),
                std::vector<float>{100});
  std::vector<float> trail;
  for (int step = 1; const float value : {1.0F, 2.0F, 3.0F, 4.0F}) {
    copy.Note({&value, 1}, step++);
    trail.push_back(copy.values()[0]);
  }
  EXPECT_THAT(trail, ElementsAre(100, 2, 2, 4));
}

TEST(SlowCopy, CalmsANoisyRunByBeingKeptOrByTeaching) {
  const Dataset dataset = DatasetOf(SampleCsv(v1::Head::REGRESSION, 800));
  const auto loss = [&](const std::string& more) {
    return RelativeLoss(
        dataset, TrainOn(dataset, Recipe("net: {hidden: [16], epochs: 6, batch_size: 4, schedule: "
                                         "constant, optimizer: {learning_rate: 0.05}" +
                                         more + "}")));
  };
  const double plain = loss("");
  EXPECT_LT(loss(", slow_copy: 0.99"), 0.8 * plain);
  EXPECT_NE(loss(", slow_copy: {teach: 1, evaluate: false}"), plain);
}

TableShape ImagesOf(int rows) {
  TableShape shape = ShapeOf(HeaderOf(DatasetOf(SampleCsv(v1::Head::MULTICLASS, 100), "folds: 1")));
  shape.schema.clear_columns();
  v1::Column& column = *shape.schema.add_columns();
  column.set_name("image");
  column.set_type(v1::Column::IMAGE);
  for (const int size : {32, 32, 3}) column.add_shape(size);
  column.mutable_means()->Resize(3, 0);
  column.mutable_deviations()->Resize(3, 1);
  shape.split.set_training_rows(rows);
  shape.split.set_held_out_rows(rows / 10);
  return shape;
}

TEST(CnnGenerator, IsTheDefaultForImagesAlone) {
  EXPECT_TRUE(GrowsCnns(Spec(), ImagesOf(1000)));
  EXPECT_FALSE(GrowsCnns(Spec("families: linear"), ImagesOf(1000)));
  EXPECT_FALSE(GrowsCnns(Spec(), ShapeOf(HeaderOf(DatasetOf(SampleCsv(v1::Head::BINARY, 100))))));
}

TEST(CnnGenerator, GrowsItsNetsWithTheTimeAndKeepsWithinIt) {
  const TableShape shape = ImagesOf(50'000);
  int filters = 0;
  for (const double seconds : {5, 100, 3000}) {
    const SearchHistory history{
        .shape = shape, .budget = TimeBudget{seconds, seconds, 2}, .iteration = 2};
    const Proposal proposal = Propose(Spec(), history);
    ASSERT_EQ(proposal.entries.size(), 2);
    const v1::Builder& builder = proposal.entries[0].builder;
    EXPECT_GT(builder.net().convolutions().filters(0),
              std::exchange(filters, builder.net().convolutions().filters(0)) - 1);
    EXPECT_LE(Forecast(history).AllFolds(builder).seconds, seconds);
    EXPECT_GT(Forecast(history).AllFolds(builder).seconds, seconds / 2);
  }
  EXPECT_GE(filters, 32);
}

TEST(CnnGenerator, KeepsToBoundsOnTheModel) {
  const TableShape shape = ImagesOf(50'000);
  SearchHistory history{.shape = shape, .budget = TimeBudget{3000, 3000, 2}, .iteration = 2};
  history.bounds.set_bytes(400'000);
  EXPECT_LT(Forecast(history).AllFolds(Propose(Spec(), history).entries[0].builder).bytes, 400'000);
}

TEST(CnnGenerator, TakesFewerStepsTheMoreItsFeaturizerCosts) {
  TableShape shape = ImagesOf(50'000);
  shape.featurizer.add_columns("image");
  shape.featurizer.set_width(64);
  const auto steps = [&](uint64_t multiplications, bool is_frozen) {
    shape.featurizer.set_multiplications(multiplications);
    shape.featurizer.set_is_frozen(is_frozen);
    const v1::NetRecipe net =
        Propose(Spec(), {.shape = shape, .budget = TimeBudget{30, 30, 2}, .iteration = 2})
            .entries[0]
            .builder.net();
    EXPECT_FALSE(net.has_convolutions());
    return net.steps();
  };
  EXPECT_GT(steps(10'000'000, false), 5 * steps(100'000'000, false));
  EXPECT_GT(steps(100'000'000, true), 2 * steps(100'000'000, false));
}

TEST(CnnGenerator, KeepsAHiddenLayerBesideAFeaturizerThatTakesMostOfABound) {
  TableShape shape = ImagesOf(1000);
  shape.featurizer.add_columns("image");
  shape.featurizer.set_width(64);
  shape.featurizer.set_parameters(150'000);
  SearchHistory history{shape};
  history.bounds.set_bytes(1'000'000);
  const v1::Builder builder = Propose(Spec(), history).entries[0].builder;
  EXPECT_FALSE(builder.net().hidden().empty());
  EXPECT_LT(Forecast(history).AllFolds(builder).bytes, 1'000'000);
}

TEST(CnnGenerator, FallsBackOnALinearModelUnderATightBound) {
  const TableShape shape = ImagesOf(1000);
  SearchHistory history{shape};
  history.bounds.set_latency(20e-6);
  const v1::Builder builder = Propose(Spec(), history).entries[0].builder;
  EXPECT_TRUE(builder.net().hidden().empty() && !builder.net().has_convolutions());
}

TEST(CnnGenerator, LeavesATablesOtherColumnsToThePortfolio) {
  const TableShape shape = ShapeOf(HeaderOf(DatasetOf(LightCurvesCsv(100))));
  std::vector<std::string> kinds;
  for (const auto& [builder, give_up_loss] :
       Propose(Spec(), {.shape = shape, .iteration = 1}).entries) {
    kinds.emplace_back(!builder.has_net()                 ? "trees"
                       : builder.net().has_convolutions() ? "cnn"
                                                          : "net");
    if (builder.name() == "deep_net") {
      EXPECT_THAT(builder.columns(), ElementsAre("brightness"));
    }
  }
  EXPECT_THAT(kinds, testing::IsSupersetOf({"trees", "cnn", "net"}));
}

TEST(CnnSpec, ThatDoesNotSuitTheTableIsRefused) {
  const auto check = [](const std::string& csv, const std::string& yaml) -> absl::Status {
    ASSIGN_OR_RETURN(v1::JobSpec spec, ParseSpec("label: y\n" + yaml));
    ASSIGN_OR_RETURN(spec, ResolveSpec(spec));
    return CheckFeasible(spec, HeaderOf(DatasetOf(csv, yaml)));
  };
  const std::string flat = SampleCsv(v1::Head::BINARY, 40);
  const std::string curves = LightCurvesCsv(40);
  EXPECT_TRUE(Refused(check(flat, "generator: cnn"), "needs a column of images or sequences"));
  EXPECT_TRUE(Refused(check(flat, PoolOf("{net: {convolutions: [4]}}")), "no column is an image"));
  EXPECT_TRUE(Refused(check(flat, PoolOf("{net: {layers: {x: {input: a}, c: {inputs: x, "
                                         "convolution: 4}, out: {inputs: c, dense: {}}}}}")),
                      "layers[1] ('c')"));
  EXPECT_TRUE(
      Refused(check(curves, "ignore: brightness\n" + PoolOf("{boosted_trees: {}}")), "use a net"));
  EXPECT_TRUE(Refused(check(curves, PoolOf("{net: {processors: {crop: 500}}}")), "reaches past"));
  EXPECT_TRUE(Refused(check(curves, PoolOf("{net: {processors: resize}}")), "needs a `size`"));
  EXPECT_TRUE(Refused(
      check(curves, PoolOf("{net: {layers: {x: {featurizer: {}}, out: {inputs: x, dense: {}}}}}")),
      "--featurizer"));
}

}  // namespace
}  // namespace accrete
