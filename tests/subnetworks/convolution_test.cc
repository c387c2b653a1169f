// The layers of images and sequences.

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "google/protobuf/text_format.h"
#include "subnetworks/net/causality.h"
#include "subnetworks/net/plan.h"
#include "table/tensor.h"
#include "tests/support/checks.h"

namespace accrete {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::ElementsAreArray;

v1::Grid Image(int height, int width, int channels) {
  v1::Grid grid = PlainGrid(channels);
  grid.set_height(height);
  grid.set_width(width);
  return grid;
}

v1::Grid Sequence(int steps, int channels) {
  v1::Grid grid = Image(1, steps, channels);
  grid.set_is_sequence(true);
  return grid;
}

int CountFeatures(const v1::Grid& grid) {
  return static_cast<int>(SizeOf(grid)) + (grid.is_sequence() ? 1 : 0);
}

std::string Convolution(int filters, int size, const std::string& options = "") {
  return absl::StrCat("convolution { filters: ", filters, " size: ", size, " ", options, " }");
}

using Layers = std::vector<std::string>;

// The layers are named by their place from "1", after the input "0". Each reads the one before it,
// and any more that it names. Strides and dilations are 1 unless they are given.
v1::Graph Chain(const v1::Grid& input, const Layers& layers) {
  v1::Graph graph;
  v1::Layer* layer = graph.add_layers();
  layer->set_name("0");
  layer->mutable_input()->set_width(CountFeatures(input));
  *layer->mutable_input()->mutable_grid() = input;
  for (const std::string& text : layers) {
    const std::string source = layer->name();
    layer = graph.add_layers();
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, layer)) << text;
    layer->set_name(absl::StrCat(graph.layers_size() - 1));
    layer->add_inputs(source);
    if (!layer->has_convolution()) continue;
    v1::ConvolutionLayer& options = *layer->mutable_convolution();
    if (options.stride() == 0) options.set_stride(1);
    if (options.dilation() == 0) options.set_dilation(1);
  }
  graph.add_outputs()->set_layer(layer->name());
  return graph;
}

// With random parameters, none of them a negative variance.
Plan PlanOf(const v1::Grid& input, const Layers& layers, int batch_size) {
  Plan plan = Must(Plan::Compile(Chain(input, layers), {CountFeatures(input), batch_size, true}));
  plan.Initialize(1);
  Random random(2);
  for (float& parameter : plan.parameters())
    parameter += static_cast<float>(random.Uniform(-0.1, 0.1));
  return plan;
}

// Sequences have all lengths in turn, from the longest to 0, and their padding is random too.
Matrix<float> RandomCells(const v1::Grid& grid, int rows) {
  Random random(3);
  Matrix<float> cells(rows, CountFeatures(grid));
  for (float& value : cells.values()) value = static_cast<float>(random.Normal());
  for (int row = 0; row < rows && grid.is_sequence(); ++row)
    cells[row].back() = static_cast<float>(grid.width() - row % (grid.width() + 1));
  return cells;
}

Matrix<float> Predict(Plan& plan, const Matrix<float>& cells) {
  return plan.Predict(plan.parameters(), FeedOf(cells), cells.rows());
}

// Under a loss that is linear in the outputs, whose slope depends on an output's place alone.
float SlopeAt(int output, size_t row) {
  return static_cast<float>(std::sin(1.7 * output + 2.3 * static_cast<double>(row * row)));
}

double Loss(Plan& plan, const Matrix<float>& cells) {
  const kernels::Block outputs = plan.Forward(FeedOf(cells), RowRange(0, cells.rows()), 5);
  double loss = 0;
  for (int k = 0; k < outputs.rows; ++k) {
    for (size_t row = 0; row < cells.rows(); ++row)
      loss += double{outputs.row(k)[row]} * SlopeAt(k, row);
  }
  return loss;
}

std::vector<float> Gradients(Plan& plan, const Matrix<float>& cells) {
  Loss(plan, cells);
  const kernels::Block slopes = plan.output_gradient();
  std::ranges::fill(slopes.values(), 0.0F);
  for (int k = 0; k < slopes.rows; ++k) {
    for (size_t row = 0; row < cells.rows(); ++row) slopes.row(k)[row] = SlopeAt(k, row);
  }
  plan.Backward();
  return {plan.gradients().begin(), plan.gradients().end()};
}

constexpr const char* kBatchNorm = "batch_norm { epsilon: 0.001 }";
constexpr const char* kLayerNorm = "layer_norm { epsilon: 0.1 }";
constexpr const char* kRelu = "activation { function: RELU }";

struct GridCase {
  std::string name;
  Layers layers;
  int rows = 19;
};

void PrintTo(const GridCase& grid_case, std::ostream* out) { *out << grid_case.name; }

void ExpectExactGradients(const v1::Grid& input, GridCase grid_case) {
  // With parameters before them, the gradients of the layers' inputs are checked too.
  grid_case.layers.insert(grid_case.layers.begin(), Convolution(6, 1));
  // The batch is a row short, as a replica's may be.
  Plan plan = PlanOf(input, grid_case.layers, grid_case.rows + 1);
  const Matrix<float> cells = RandomCells(input, grid_case.rows);
  Gradients(plan, RandomCells(input, grid_case.rows + 1));  // It must leave no trace.
  const std::vector<float> gradients = Gradients(plan, cells);
  const double loss = Loss(plan, cells);

  double largest = 0;
  for (size_t i = 0; i < gradients.size(); i += i < 20 ? 1 : 1 + gradients.size() / 60) {
    const float original = plan.parameters()[i];
    // A step that crosses the kink of a ReLU or a maximum is off, but a shorter one, or one to the
    // other side, is not.
    double error = std::numeric_limits<double>::infinity();
    const double tolerance = 0.02 + 0.003 * std::abs(gradients[i]);
    for (float step = 0x1p-8F; step > 0x1p-15F && error > tolerance; step /= 2) {
      plan.parameters()[i] = original + step;
      const double up = (Loss(plan, cells) - loss) / step - gradients[i];
      plan.parameters()[i] = original - step;
      const double down = (loss - Loss(plan, cells)) / step - gradients[i];
      error = std::min({std::abs(up), std::abs(down), std::abs(up + down) / 2});
    }
    plan.parameters()[i] = original;
    EXPECT_LE(error, tolerance) << "parameter " << i << " of " << input.ShortDebugString();
    largest = std::max<double>(largest, std::abs(gradients[i]));
  }
  EXPECT_GT(largest, 0.5);
}

class GridGradient : public testing::TestWithParam<GridCase> {};

TEST_P(GridGradient, MatchesFiniteDifferences) {
  ExpectExactGradients(Image(5, 7, 2), GetParam());
  ExpectExactGradients(Sequence(11, 2), GetParam());
}

INSTANTIATE_TEST_SUITE_P(
    Every, GridGradient,
    testing::Values(GridCase{"same", {Convolution(7, 3)}},
                    GridCase{"even_size", {Convolution(3, 4)}},
                    GridCase{"one_row", {Convolution(3, 3)}, 1},
                    GridCase{"valid", {Convolution(8, 3, "padding: VALID")}},
                    GridCase{"stride", {Convolution(5, 3, "stride: 2")}},
                    GridCase{"stride_past_window", {Convolution(5, 2, "stride: 3 padding: VALID")}},
                    GridCase{"dilation", {Convolution(5, 3, "dilation: 2")}},
                    GridCase{"dilation_past_ends", {Convolution(5, 2, "dilation: 12")}},
                    GridCase{"stride_and_dilation", {Convolution(5, 5, "stride: 2 dilation: 3")}},
                    GridCase{"many_filters_and_rows", {Convolution(101, 2, "stride: 3")}, 120},
                    GridCase{"relu", {Convolution(4, 3, "activation: RELU")}, 4},
                    GridCase{"silu", {Convolution(4, 3, "activation: SILU")}},
                    GridCase{"tanh", {Convolution(4, 3, "activation: TANH")}},
                    GridCase{"sigmoid", {Convolution(4, 3, "activation: SIGMOID")}},
                    GridCase{"gate", {"gate {}"}}, GridCase{"max_pool", {"pool { size: 2 }"}, 4},
                    GridCase{"mean_pool", {"pool { kind: MEAN size: 3 }"}},
                    GridCase{"whole_max_pool", {"pool {}"}, 13},
                    GridCase{"whole_mean_pool", {"pool { kind: MEAN }"}},
                    GridCase{"flatten", {"flatten {}", "dense { units: 3 }"}},
                    GridCase{"flatten_of_shared", {"flatten {}", "inputs: '1' concat {}"}},
                    GridCase{"batch_norm", {kBatchNorm}},
                    GridCase{"batch_norm_relu", {kBatchNorm, kRelu}, 4},
                    GridCase{"layer_norm", {kLayerNorm}}, GridCase{"absorbed_relu", {kRelu}, 4},
                    GridCase{"relu_of_shared", {kRelu, "inputs: '1' add {}"}, 4},
                    GridCase{"dropout", {"activation { function: SILU dropout: 0.3 }"}},
                    GridCase{"residual", {Convolution(6, 3), kBatchNorm, "inputs: '1' add {}"}}));

TEST(CausalGradient, MatchesFiniteDifferences) {
  for (const char* options : {"", "dilation: 4", "stride: 2"}) {
    ExpectExactGradients(
        Sequence(11, 2),
        {.layers = {Convolution(8, 3, absl::StrCat("padding: CAUSAL ", options)), "gate {}"}});
  }
}

// Straight from the definition, for one cell of this width. Steps that it lacks are left out.
std::vector<double> Convolve(const v1::ConvolutionLayer& options, const v1::Grid& grid, int width,
                             std::span<const float> cell, std::span<const float> parameters) {
  const int reach = options.dilation() * (options.size() - 1);
  const bool is_valid = options.padding() == v1::ConvolutionLayer::VALID;
  const int left = is_valid                                          ? 0
                   : options.padding() == v1::ConvolutionLayer::SAME ? reach / 2
                                                                     : reach;
  const int top = grid.is_sequence() ? 0 : left;
  const int taps = options.size() * (grid.is_sequence() ? 1 : options.size());
  const int window = taps * grid.channels();
  const auto sum_at = [&](int y, int x, int filter) {
    double sum = parameters[options.filters() * window + filter];
    for (int i = 0; i < window; ++i) {
      const int tap = i / grid.channels();
      const int row = y - top + tap / options.size() * options.dilation();
      const int column = x - left + tap % options.size() * options.dilation();
      if (row < 0 || row >= grid.height() || column < 0 || column >= width) continue;
      sum += parameters[filter * window + i] *
             cell[(row * width + column) * grid.channels() + i % grid.channels()];
    }
    return sum;
  };
  const int lost = is_valid ? reach : 0;
  std::vector<double> outputs;
  for (int y = 0; y < (grid.is_sequence() ? 1 : grid.height() - lost); y += options.stride()) {
    for (int x = 0; x < width - lost; x += options.stride()) {
      for (int filter = 0; filter < options.filters(); ++filter)
        outputs.push_back(sum_at(y, x, filter));
    }
  }
  return outputs;
}

void ExpectDefinedConvolution(const v1::Grid& grid, const std::string& layer) {
  const v1::ConvolutionLayer options = Chain(grid, {layer}).layers(1).convolution();
  Plan plan = PlanOf(grid, {layer}, 112);
  const Matrix<float> cells = RandomCells(grid, 115);
  const Matrix<float> outputs = Predict(plan, cells);
  for (size_t row = 0; row < cells.rows(); row += 3) {
    const int width = grid.is_sequence() ? static_cast<int>(cells[row].back()) : grid.width();
    std::vector<double> expected = Convolve(options, grid, width, cells[row], plan.parameters());
    if (width < grid.width()) expected.resize(outputs.columns());
    ASSERT_THAT(std::vector<double>(outputs[row].begin(), outputs[row].end()),
                testing::Pointwise(testing::DoubleNear(1e-5), expected))
        << layer << " on row " << row << " of " << grid.ShortDebugString();
  }
}

TEST(GridNet, ConvolvesAsDefined) {
  for (const int size : {1, 2, 3}) {
    for (const char* steps : {"", "stride: 2", "dilation: 2", "stride: 3 dilation: 2"}) {
      const auto layer = [&](const char* padding) {
        return Convolution(6 + size, size, absl::StrCat(steps, " padding: ", padding));
      };
      for (const char* padding : {"SAME", "VALID"})
        ExpectDefinedConvolution(Image(5, 6, 3), layer(padding));
      for (const char* padding : {"SAME", "VALID", "CAUSAL"})
        ExpectDefinedConvolution(Sequence(10, 3), layer(padding));
    }
  }
}

std::vector<float> Answer(const v1::Grid& grid, const Layers& layers, std::vector<float> cell) {
  Plan plan = PlanOf(grid, layers, 1);
  plan.Initialize(1);
  Matrix<float> cells(1, cell.size());
  std::ranges::copy(cell, cells.values().begin());
  const Matrix<float> outputs = Predict(plan, cells);
  return {outputs[0].begin(), outputs[0].end()};
}

TEST(GridNet, PoolsTheValuesThatAreThere) {
  const std::vector<float> image = {1, 2, 3, 4, 5, 6, -7, -8, -9};
  EXPECT_THAT(Answer(Image(3, 3, 1), {"pool { size: 2 }"}, image), ElementsAre(5, 6, -7, -9));
  EXPECT_THAT(Answer(Image(3, 3, 1), {"pool { kind: MEAN size: 2 }"}, image),
              ElementsAre(3, 4.5, -7.5, -9));
  const std::vector<float> three_steps = {-1, -2, -6, 9, 9, 3};
  EXPECT_THAT(Answer(Sequence(5, 1), {"pool { size: 2 }"}, three_steps), ElementsAre(-1, -6, 0));
  EXPECT_THAT(Answer(Sequence(5, 1), {"pool { kind: MEAN size: 2 }"}, three_steps),
              ElementsAre(-1.5, -6, 0));
  EXPECT_THAT(Answer(Sequence(5, 1), {"pool {}"}, three_steps), ElementsAre(-1));
  EXPECT_THAT(Answer(Sequence(5, 1), {"pool { kind: MEAN }"}, three_steps), ElementsAre(-3));
}

TEST(GridNet, GatesAndNormalisesEachPosition) {
  const auto near = [](double value) {
    return testing::FloatNear(static_cast<float>(value), 1e-5);
  };
  EXPECT_THAT(Answer(Image(1, 2, 2), {"gate {}"}, {1, 0, -2, 3}),
              ElementsAre(near(std::tanh(1) / 2), near(std::tanh(-2) / (1 + std::exp(-3)))));
  EXPECT_THAT(Answer(Image(1, 2, 2), {"layer_norm { epsilon: 1e-9 }"}, {1, 3, 50, 10}),
              ElementsAre(near(-1), near(1), near(1), near(-1)));
}

TEST(GridNet, MeasuresEachChannelsMomentsWithoutThePadding) {
  const v1::Grid grid = Sequence(3, 2);
  Plan plan = PlanOf(grid, {kBatchNorm}, 2);
  Matrix<float> cells(2, 7);
  std::ranges::copy(std::vector<float>{10001, 0, 10001, 4, 10003, 4, 3,  //
                                       10003, 0, 99, 99, 99, 99, 1},
                    cells.values().begin());
  plan.MeasureMoments(plan.parameters(), FeedOf(cells), RowRange(0, 2));
  EXPECT_THAT(plan.parameters().last(4), ElementsAre(10002, 2, 1, 4));
}

TEST(GridNet, GivesTheSameWhenALayerAbsorbsItsRelu) {
  const v1::Grid grid = Image(4, 4, 2);
  const Matrix<float> cells = RandomCells(grid, 5);
  for (const std::string& layer : {Convolution(3, 3), std::string(kBatchNorm)}) {
    Plan alone = PlanOf(grid, {layer}, 5);
    Matrix<float> expected = Predict(alone, cells);
    // A layer that has another reader must keep its own values.
    Plan shared = PlanOf(grid, {layer, kRelu, "inputs: '1' concat {}"}, 5);
    EXPECT_THAT(Predict(shared, cells)[0].first(expected.columns()), ElementsAreArray(expected[0]));
    for (float& value : expected.values()) value = std::max(value, 0.0F);
    Plan absorbing = PlanOf(grid, {layer, kRelu}, 5);
    EXPECT_THAT(Predict(absorbing, cells).values(), ElementsAreArray(expected.values()));
  }
}

Layers GatedLayers() {
  return {Convolution(4, 1),
          Convolution(8, 2, "padding: CAUSAL"),
          "gate {}",
          "inputs: '1' add {}",
          kBatchNorm,
          kRelu,
          Convolution(8, 3, "padding: CAUSAL dilation: 2"),
          "gate {}",
          kLayerNorm,
          Convolution(2, 1)};
}

TEST(CausalNet, NeverDependsOnLaterSteps) {
  constexpr size_t kSteps = 12;
  const v1::Grid grid = Sequence(kSteps, 2);
  Plan plan = PlanOf(grid, GatedLayers(), 1);
  const Matrix<float> cell = RandomCells(grid, 1);
  const Matrix<float> whole = Predict(plan, cell);
  for (size_t step = 0; step < kSteps; ++step) {
    Matrix<float> changed = cell;
    for (size_t i = 2 * step; i < 2 * kSteps; ++i) changed[0][i] += 1;
    const Matrix<float> outputs = Predict(plan, changed);
    EXPECT_THAT(outputs[0].first(2 * step), ElementsAreArray(whole[0].first(2 * step)));
    EXPECT_NE(outputs[0][2 * step], whole[0][2 * step]);
    // Nor on whether there are any.
    changed[0].back() = static_cast<float>(step);
    EXPECT_THAT(Predict(plan, changed)[0].first(2 * step),
                ElementsAreArray(whole[0].first(2 * step)));
  }
}

TEST(CausalNet, IsToldFromOneThatLooksAhead) {
  const auto is_causal = [](const v1::Grid& grid, const Layers& layers) {
    return IsCausal(Chain(grid, layers), absl::StrCat(layers.size()));
  };
  const v1::Grid grid = Sequence(12, 2);
  EXPECT_TRUE(is_causal(grid, GatedLayers()));
  EXPECT_FALSE(is_causal(Image(3, 3, 2), {Convolution(2, 1)}));
  for (const std::string& layer : Layers{
           Convolution(2, 2), Convolution(2, 3, "padding: VALID"), "pool { size: 2 }", "pool {}",
           Convolution(2, 2, "padding: CAUSAL stride: 2"), "flatten {}", "dense { units: 24 }"}) {
    EXPECT_FALSE(is_causal(grid, {layer, kRelu})) << layer;
  }
  EXPECT_FALSE(is_causal(grid, {Convolution(2, 3), "inputs: '0' add {}"}));
}

// Each kind of layer, with windows that reach past a sequence's end.
Layers SequenceLayers(const std::string& last) {
  return {Convolution(6, 3, "activation: SILU"),
          kBatchNorm,
          "pool { size: 2 }",
          Convolution(8, 4, "stride: 2"),
          "gate {}",
          "activation { function: SIGMOID dropout: 0.2 }",
          Convolution(4, 2, "padding: VALID"),
          kLayerNorm,
          "pool { kind: MEAN size: 2 }",
          last};
}

// The same sequences with room for this many steps, whose padding is NaN.
Matrix<float> Repadded(const Matrix<float>& cells, const v1::Grid& grid) {
  Matrix<float> padded(cells.rows(), CountFeatures(grid));
  std::ranges::fill(padded.values(), std::numeric_limits<float>::quiet_NaN());
  for (size_t row = 0; row < cells.rows(); ++row) {
    const float length = padded[row].back() = cells[row].back();
    std::copy_n(cells[row].begin(), static_cast<int>(length) * grid.channels(),
                padded[row].begin());
  }
  return padded;
}

TEST(SequenceNet, NeverDependsOnItsPaddingOrHowMuchThereIs) {
  const v1::Grid tight = Sequence(21, 2);
  const v1::Grid roomy = Sequence(40, 2);
  const Matrix<float> cells = RandomCells(tight, 30);
  const Matrix<float> padded = Repadded(cells, roomy);
  for (const std::string& last : Layers{"pool {}", "pool { kind: MEAN }", Convolution(2, 3)}) {
    Plan first = PlanOf(tight, SequenceLayers(last), 30);
    Plan second = PlanOf(roomy, SequenceLayers(last), 30);
    EXPECT_EQ(Gradients(first, cells), Gradients(second, padded)) << last;
    first.MeasureMoments(first.parameters(), FeedOf(cells), RowRange(0, 30));
    second.MeasureMoments(second.parameters(), FeedOf(padded), RowRange(0, 30));
    EXPECT_THAT(second.parameters(), ElementsAreArray(first.parameters()));

    const Matrix<float> expected = Predict(first, cells);
    const Matrix<float> outputs = Predict(second, padded);
    for (size_t row = 0; row < cells.rows(); ++row) {
      EXPECT_THAT(outputs[row].first(expected.columns()), ElementsAreArray(expected[row]));
      EXPECT_THAT(outputs[row].subspan(expected.columns()), Each(0));
    }
    EXPECT_NE(outputs[0][0], 0);
  }
}

TEST(SequenceNet, GivesZerosForEmptySequencesAndBoundsWildLengths) {
  const v1::Grid grid = Sequence(21, 2);
  Plan plan = PlanOf(grid, SequenceLayers("pool {}"), 3);
  Matrix<float> cells = RandomCells(grid, 3);
  const Matrix<float> whole = Predict(plan, cells);
  cells[0].back() = 0;
  cells[1].back() = -4;
  cells[2].back() = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THAT(Predict(plan, cells).values(), Each(0));
  EXPECT_THAT(Gradients(plan, cells), Each(0));
  cells[0].back() = 1e30F;
  EXPECT_THAT(Predict(plan, cells)[0], ElementsAreArray(whole[0]));
}

TEST(GridNet, AnswersARowAloneAsInAnyBatch) {
  for (const v1::Grid& grid : {Sequence(21, 2), Image(13, 14, 2)}) {
    Plan plan = PlanOf(grid, SequenceLayers("dense { units: 3 }"), 64);
    const Matrix<float> cells = RandomCells(grid, 90);
    const Matrix<float> together = Predict(plan, cells);
    for (const Row row : {0, 7, 21, 63, 89}) {
      const Matrix<float> cell = Cut(cells, std::vector{row}, {0, cells.columns()});
      EXPECT_THAT(Predict(plan, cell)[0], ElementsAreArray(together[row]));
    }
  }
}

TEST(GridNet, CountsItsMultiplications) {
  const Plan plan =
      PlanOf(Image(4, 6, 2), {Convolution(5, 3, "stride: 2"), "dense { units: 7 }"}, 1);
  EXPECT_EQ(plan.multiplications(), 2 * 3 * 5 * (3 * 3 * 2 + 1) + 7 * (2 * 3 * 5 + 1));
}

absl::StatusOr<Plan> Compile(const v1::Grid& grid, const Layers& layers, int batch_size = 4) {
  return Plan::Compile(Chain(grid, layers), {CountFeatures(grid), batch_size, true});
}

TEST(GridNet, IsRefusedWithTheReason) {
  const v1::Grid image = Image(4, 6, 3);
  EXPECT_TRUE(Refused(Compile(image, {"flatten {}", Convolution(2, 3)}),
                      "layer '2': it needs an image or a sequence, but its input is 72 plain"));
  EXPECT_TRUE(Refused(Compile(image, {"pool {}", "pool {}"}), "needs an image or a sequence"));
  EXPECT_TRUE(Refused(Compile(image, {Convolution(2, 3, "padding: CAUSAL")}),
                      "needs a sequence, but its input is an image of 4 x 6 with 3 channels"));
  EXPECT_TRUE(Refused(Compile(image, {Convolution(2, 3, "padding: VALID dilation: 2")}),
                      "spans 5 positions and does not fit"));
  EXPECT_TRUE(Refused(Compile(image, {"gate {}"}), "even number of channels"));
  EXPECT_TRUE(Refused(Compile(Sequence(8, 1), {"flatten {}", "inputs: '0' add {}"}),
                      "a sequence of up to 8 steps with 1 channel and 8 plain values"));
  for (const std::string& layer :
       Layers{Convolution(0, 3), Convolution(2, -1), Convolution(2, 3, "stride: -2"),
              Convolution(2, 999, "dilation: 9999999"), Convolution(2, 3, "padding: 7"),
              Convolution(2, 3, "activation: 9"), "pool { size: -1 }", "pool { kind: 5 }"}) {
    EXPECT_TRUE(Refused(Compile(image, {layer}), "out of range")) << layer;
  }
}

TEST(GridNet, IsRefusedWhenItsGridIsDamaged) {
  v1::Grid two_rows = Sequence(4, 1);
  two_rows.set_height(2);
  for (const v1::Grid& grid : {Image(3, 3, 2), Image(-3, -3, 1), Image(1 << 24, 1 << 24, 1 << 24),
                               Sequence(9, 1), two_rows}) {
    v1::Graph graph = Chain(Image(3, 3, 1), {});
    *graph.mutable_layers(0)->mutable_input()->mutable_grid() = grid;
    EXPECT_TRUE(Refused(Plan::Compile(graph, {100, 4}), "layer '0'")) << grid.ShortDebugString();
  }
}

TEST(GridNet, IsRefusedBeforeItTakesTooMuchMemory) {
  const v1::Grid image = Image(500, 500, 3);
  EXPECT_TRUE(Refused(Compile(image, {Convolution(128, 3)}),
                      "32000000 values for each example, and the limit is 16777216"));
  EXPECT_TRUE(Refused(Compile(image, {Convolution(64, 3)}, 64),
                      "a batch of 64 rows needs 7.9 GiB for the net's values, and the limit is 4 "
                      "GiB; lower batch_size"));
  const v1::Graph graph = Chain(Image(100, 100, 1), {Convolution(16, 3)});
  EXPECT_EQ(Must(Plan::Compile(graph, {10000, 1024})).batch_size(), 16);
}

}  // namespace
}  // namespace accrete
