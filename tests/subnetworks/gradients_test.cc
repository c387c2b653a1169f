#include <cmath>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "google/protobuf/text_format.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/net/plan.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

constexpr int kNumbers = 5;

// `layers` can read "numbers", "codes", and "learned", which has parameters before it so that the
// gradient of a layer's input is checked too. The output is the layer named "out".
v1::Graph GraphWith(const std::string& layers) {
  v1::Graph graph;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(R"(
      layers { name: "numbers" input { first: 0 width: 5 } }
      layers { name: "codes" input { first: 5 width: 2 } }
      layers { name: "learned" inputs: "numbers" dense { units: 19 } }
      outputs { layer: "out" })" + layers,
                                                            &graph));
  return graph;
}

std::string Out(const std::string& kind) {
  return "layers { name: 'out' inputs: 'learned' " + kind + " }";
}

Matrix<float> RandomFeatures(size_t rows) {
  Random random(3);
  Matrix<float> features(rows, kNumbers + 2);
  for (size_t row = 0; row < rows; ++row) {
    for (size_t i = 0; i < features.columns(); ++i) {
      features[row][i] =
          static_cast<float>(i < kNumbers ? random.Normal() : static_cast<double>(random.Below(3)));
    }
  }
  return features;
}

struct LayerCase {
  std::string name;
  std::string layers;
  int batch_size = 21;
};

void PrintTo(const LayerCase& layer_case, std::ostream* out) { *out << layer_case.name; }

class LayerGradient : public testing::TestWithParam<LayerCase> {};

TEST_P(LayerGradient, MatchesFiniteDifferences) {
  const int batch_size = GetParam().batch_size;
  Plan plan = Must(Plan::Compile(GraphWith(GetParam().layers), {kNumbers + 2, batch_size, true}));
  plan.Initialize(1);
  Random random(2);
  for (float& parameter : plan.parameters()) parameter += static_cast<float>(0.1 * random.Normal());
  const Matrix<float> features = RandomFeatures(batch_size);
  const kernels::Block slopes = plan.output_gradient();
  for (int unit = 0; unit < slopes.rows; ++unit) {
    for (int column = 0; column < batch_size; ++column)
      slopes.row(unit)[column] = static_cast<float>(random.Normal());
  }
  // The loss is linear in the outputs, with those slopes.
  const auto loss = [&] {
    const kernels::Block output =
        plan.Forward(FeedOf(features), RowRange(0, batch_size), /*noise=*/5);
    double sum = 0;
    for (size_t i = 0; i < output.values().size(); ++i)
      sum += double{output.values()[i]} * slopes.values()[i];
    return sum;
  };
  // Gradients are overwritten, not added up.
  for (int pass = 0; pass < 2; ++pass) {
    loss();
    plan.Backward();
  }

  double largest = 0;
  for (size_t i = 0; i < plan.parameters().size(); i += 1 + plan.parameters().size() / 400) {
    constexpr float kStep = 1.0F / 1024;
    const float original = plan.parameters()[i];
    plan.parameters()[i] = original + kStep;
    const double above = loss();
    plan.parameters()[i] = original - kStep;
    const double expected = (above - loss()) / (2 * kStep);
    plan.parameters()[i] = original;
    EXPECT_NEAR(plan.gradients()[i], expected, 0.01 + 0.003 * std::abs(expected))
        << "parameter " << i;
    largest = std::max(largest, std::abs(expected));
  }
  EXPECT_GT(largest, 1);
}

INSTANTIATE_TEST_SUITE_P(
    Every, LayerGradient,
    testing::Values(
        LayerCase{"dense", Out("dense { units: 13 }")},
        LayerCase{"dense_one_row", Out("dense { units: 13 }"), 1},
        LayerCase{"dense_wide",
                  "layers { name: 'wide' inputs: 'learned' dense { units: 117 } }"
                  "layers { name: 'out' inputs: 'wide' dense { units: 7 } }",
                  128},
        // Few rows, so that no step of the differences crosses the kink.
        LayerCase{"relu", Out("dense { units: 13 activation: RELU }"), 2},
        LayerCase{"silu", Out("dense { units: 13 activation: SILU }")},
        LayerCase{"tanh", Out("dense { units: 13 activation: TANH }")},
        LayerCase{"sigmoid", Out("dense { units: 13 activation: SIGMOID }")},
        LayerCase{"dropout", Out("dense { units: 13 dropout: 0.3 }")},
        LayerCase{"silu_dropout", Out("dense { units: 13 activation: SILU dropout: 0.3 }"), 100},
        LayerCase{"activation", Out("activation { function: SILU dropout: 0.3 }")},
        LayerCase{"relu_alone", Out("activation { function: RELU }"), 2},
        LayerCase{"batch_norm", Out("batch_norm { epsilon: 0.001 }")},
        LayerCase{"layer_norm", Out("layer_norm { epsilon: 0.001 }")},
        LayerCase{"two_outputs", Out("scale {}") + "outputs { layer: 'learned' }"},
        LayerCase{"scale", Out("scale {}")},
        LayerCase{"periodic", Out("periodic { frequencies: 3 width: 2 sigma: 0.3 }")},
        LayerCase{"embedding",
                  "layers { name: 'out' inputs: 'codes' embedding { sizes: [3, 4] width: 3 } }"},
        LayerCase{"concat", Out("inputs: ['numbers', 'learned'] concat {}")},
        LayerCase{
            "add",
            "layers { name: 'branch' inputs: 'learned' dense { units: 19 activation: TANH } }" +
                Out("inputs: ['branch', 'learned'] add {}")}));

class LossGradient : public testing::TestWithParam<const char*> {};

TEST_P(LossGradient, AndItsCurvatureMatchFiniteDifferences) {
  constexpr double kStep = 1e-4;
  const Dataset dataset = DatasetOf(HousesCsv(40), absl::StrCat("heads: ", GetParam()));
  const auto head = MakeHead(dataset.head);
  Random random(4);
  for (size_t row = 0; row < dataset.targets.size(); ++row) {
    const Labels label = dataset.targets.of(row);
    std::vector<double> logits(head->width());
    std::vector<double> direction(head->width());
    for (double& value : logits) value = 2 * random.Normal();
    for (double& value : direction) value = random.Normal();
    const auto loss = [&](double step) {
      std::vector<double> moved = logits;
      for (size_t k = 0; k < moved.size(); ++k) moved[k] += step * direction[k];
      return head->Loss(moved, label);
    };
    std::vector<double> gradient(head->width());
    head->Gradient(logits, label, gradient);
    EXPECT_NEAR(std::inner_product(gradient.begin(), gradient.end(), direction.begin(), 0.0),
                (loss(kStep) - loss(-kStep)) / (2 * kStep), 1e-5);

    // Towards a teacher, it is 0 there and uphill everywhere else.
    head->GradientTowards(logits, logits, gradient);
    EXPECT_THAT(gradient, testing::Each(testing::DoubleNear(0, 1e-9)));
    head->GradientTowards(direction, std::vector(direction.size(), 0.0), gradient);
    EXPECT_GT(std::inner_product(gradient.begin(), gradient.end(), direction.begin(), 0.0), 0);

    std::vector<double> root = direction;
    head->ApplyCurvatureRoot(logits, label, root);
    EXPECT_NEAR(std::inner_product(root.begin(), root.end(), root.begin(), 0.0),
                (loss(kStep) - 2 * loss(0) + loss(-kStep)) / (kStep * kStep), 1e-3);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Every, LossGradient,
    testing::Values("[sold]", "[district]", "[price]", "{visits: poisson}", "{price: quantile}",
                    "{amenities: multilabel}",
                    "{sold: {loss_weight: 3}, district: {}, price: quantile}"));

TEST(Head, PredictsThePriorFromZeros) {
  std::vector<double> chances(3);
  MakeHead(DatasetOf("x,y\n1,a\n2,b\n3,b\n4,c\n").head)->Predict(std::vector(3, 0.0), chances);
  EXPECT_THAT(chances, testing::Pointwise(testing::DoubleEq(), {0.25, 0.5, 0.25}));
}

// What the gradient checks cannot see: that the forward passes compute the documented functions.
TEST(NetLayers, ComputeTheirFormulas) {
  const Matrix<float> features = RandomFeatures(40);
  const auto expect = [&](const std::string& kind, const auto& formula) {
    Plan plan =
        Must(Plan::Compile(GraphWith("layers { name: 'out' inputs: 'numbers' " + kind + " }"),
                           {kNumbers + 2, 16, true}));
    plan.Initialize(1);
    const std::span<float> own = plan.parameters().subspan(size_t{19} * (kNumbers + 1));
    const Matrix<float> outputs =
        plan.Predict(plan.parameters(), FeedOf(features), features.rows());
    for (size_t row = 0; row < features.rows(); ++row)
      EXPECT_NEAR(outputs[row][0], formula(features[row], own), 1e-5) << kind;
  };
  const auto expect_dense = [&](const std::string& options, const auto& activation) {
    expect("dense { units: 1 " + options + " }", [&](auto x, auto p) {
      return activation(
          std::inner_product(x.begin(), x.begin() + kNumbers, p.begin(), p[kNumbers]));
    });
  };
  expect_dense("", [](float sum) { return sum; });
  expect_dense("dropout: 0.5", [](float sum) { return sum; });
  expect_dense("activation: RELU", [](float sum) { return std::max(sum, 0.0F); });
  expect_dense("activation: SILU", [](float sum) { return sum / (1 + std::exp(-sum)); });
  expect_dense("activation: TANH", [](float sum) { return std::tanh(sum); });
  expect_dense("activation: SIGMOID", [](float sum) { return 1 / (1 + std::exp(-sum)); });
  expect("periodic { frequencies: 1 width: 1 sigma: 1 }", [](auto x, auto p) {
    return p[0] * std::cos(2 * std::numbers::pi * (p[2] * x[0] + p[3])) + p[1];
  });
}

TEST(NetLayers, NormaliseEachExampleOrByTheMeasuredMoments) {
  const Matrix<float> features = RandomFeatures(40);
  const auto outputs = [&](const std::string& kind) {
    Plan plan =
        Must(Plan::Compile(GraphWith(Out(kind + " { epsilon: 1e-9 }")), {kNumbers + 2, 40, true}));
    plan.Initialize(1);
    plan.MeasureMoments(plan.parameters(), FeedOf(features), RowRange(0, 40));
    return plan.Predict(plan.parameters(), FeedOf(features), features.rows());
  };
  const auto expect_standard = [](std::span<const float> values) {
    const auto count = static_cast<double>(values.size());
    EXPECT_NEAR(std::reduce(values.begin(), values.end()) / count, 0, 1e-5);
    EXPECT_NEAR(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / count, 1,
                1e-4);
  };
  expect_standard(outputs("layer_norm")[39]);
  expect_standard(Cut(outputs("batch_norm"), RowRange(0, 40), {18, 1}).values());
}

TEST(NetLayers, AddTheirPenaltiesToTheWeightsGradientsAlone) {
  Plan plan = Must(Plan::Compile(
      GraphWith("layers { name: 'out' inputs: 'numbers' dense { units: 1 l1: 0.5 l2: 2 } }"),
      {kNumbers + 2, 1, true}));
  plan.Initialize(1);
  plan.Forward(FeedOf(RandomFeatures(1)), RowRange(0, 1), 0);
  plan.Backward();
  const Slice own = plan.ParametersOf(3);
  const float weight = plan.parameters()[own.first];
  EXPECT_FLOAT_EQ(plan.gradients()[own.first], std::copysign(0.5F, weight) + 4 * weight);
  EXPECT_EQ(own.Of(plan.gradients()).back(), 0);
}

TEST(NetLayers, DropOutTheirShareInTrainingAndKeepTheMean) {
  Plan plan = Must(Plan::Compile(
      GraphWith("layers { name: 'out' inputs: 'numbers' dense { units: 5 dropout: 0.25 } }"),
      {kNumbers + 2, 4000, true}));
  std::ranges::fill(plan.parameters(), 1.0F / (kNumbers + 1));
  Matrix<float> ones(1, kNumbers + 2);
  std::ranges::fill(ones.values(), 1.0F);
  const std::span<float> values = plan.Forward(FeedOf(ones), std::vector<Row>(4000), 9).values();
  EXPECT_NEAR(std::ranges::count(values, 0), 5000, 250);
  EXPECT_NEAR(std::reduce(values.begin(), values.end()) / 20000, 1, 0.02);
}

TEST(Kernels, GatherAnyRowsOfAnyWidth) {
  constexpr int kStride = 48;
  Matrix<float> features(50, 40);
  std::iota(features.values().begin(), features.values().end(), 0.0F);
  std::vector<Row> rows = RowRange(13, 50);
  Random(1).Shuffle(rows);
  for (const int width : {1, 16, 37}) {
    Matrix<float> out(width, kStride);
    kernels::Gather(&features[0][3], 40, rows, {out.values().data(), width, kStride, kStride});
    for (size_t i = 0; i < rows.size(); ++i) {
      for (int k = 0; k < width; ++k) ASSERT_EQ(out[k][i], features[rows[i]][3 + k]);
    }
  }
}

TEST(NetGraph, IsRefusedByLayerWhenMalformed) {
  const auto compile = [](const std::string& layers) {
    return Plan::Compile(GraphWith(layers), {kNumbers + 2, 4});
  };
  EXPECT_TRUE(Refused(compile("layers { name: 'out' inputs: 'out' scale {} }"),
                      "'out', which is not before it"));
  EXPECT_TRUE(Refused(compile(Out("inputs: 'numbers' add {}")), "layer 'out': its options"));
  EXPECT_TRUE(Refused(compile(Out("dense { units: 0 }")), "layer 'out': its options"));
  EXPECT_TRUE(Refused(compile("layers { name: 'out' input { first: 6 width: 2 } }"),
                      "reads past the 7 features"));
  EXPECT_TRUE(
      Refused(compile("layers { name: 'codes' inputs: 'numbers' scale {} }"), "defined twice"));
  EXPECT_TRUE(Refused(compile(""), "needs one output"));
}

#ifdef __x86_64__
TEST(Kernels, AreTheBestThatGlibcMaySee) {
  const char* tunables = std::getenv("GLIBC_TUNABLES");
  const std::string hidden = tunables == nullptr ? "" : tunables;
  std::string expected = "baseline";
  if (__builtin_cpu_supports("avx2") && !absl::StrContains(hidden, "-AVX2")) {
    expected = __builtin_cpu_supports("avx512vl") && !absl::StrContains(hidden, "-AVX512F")
                   ? "avx512"
                   : "avx2";
  }
  EXPECT_EQ(kernels::InstructionSet(), expected);
}
#endif

}  // namespace

}  // namespace accrete
