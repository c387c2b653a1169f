#include <algorithm>
#include <cstdlib>
#include <new>

#include "google/protobuf/text_format.h"
#include "subnetworks/net/plan.h"
#include "subnetworks/training/mlp.h"
#include "subnetworks/training/optimizer.h"
#include "subnetworks/training/step_timer.h"
#include "tests/support/checks.h"

namespace {
size_t allocations = 0;
}  // namespace

void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(size + 1);
}
void* operator new(size_t size) { return operator new(size, std::nothrow); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

namespace accrete {
namespace {

TEST(NetStep, AllocatesNothing) {
  v1::NetRecipe recipe;
  recipe.mutable_hidden()->Resize(2, 300);
  recipe.set_dropout(0.1);
  recipe.set_residual(true);
  recipe.set_input_scale(1);
  recipe.mutable_periodic();
  recipe.mutable_optimizer()->set_clip_norm(1);
  NetInputs inputs{.numbers = 3, .flags = 2, .code_sizes = {4}};
  FrozenLayers none;
  const v1::Graph graph = Must(BuildMlp(recipe, inputs, {}, none));
  const Matrix<float> features(256, 6);
  const std::vector<Row> rows = RowRange(0, 256);

  const size_t before_compiling = allocations;
  Plan plan = Must(Plan::Compile(graph, {6, 256, true}));
  Optimizer optimizer(recipe.optimizer(), plan.segments());
  // Of a task that is watched, only the few steps that are timed may allocate.
  Journal journal;
  StepTimer timer(&journal);
  timer.Begin(1);
  timer.End();
  const size_t before_steps = allocations;
  for (int step = 2; step < 5; ++step) {
    timer.Begin(step);
    plan.Forward(FeedOf(features), rows, step, timer.LapsOf(StepTimer::Span::FORWARD));
    timer.Lap(StepTimer::Span::LOSS);
    plan.Backward(timer.LapsOf(StepTimer::Span::BACKWARD));
    optimizer.Apply(plan.parameters(), plan.gradients(), 1);
    timer.End();
  }
  EXPECT_EQ(allocations, before_steps);
  EXPECT_GT(before_steps, before_compiling);
}

TEST(NetStep, AllocatesNothingOnImagesOrSequences) {
  v1::Graph graph;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(R"(
      layers { name: "image" input { width: 36 grid { height: 6 width: 6 channels: 1 } } }
      layers { name: "edges" inputs: "image"
               convolution { filters: 8 size: 3 stride: 1 dilation: 1 } }
      layers { name: "scaled" inputs: "edges" batch_norm { epsilon: 0.001 } }
      layers { name: "relu" inputs: "scaled" activation { function: RELU } }
      layers { name: "small" inputs: "relu" pool { size: 2 } }
      layers { name: "flat" inputs: "small" flatten {} }
      layers { name: "signal"
               input { width: 21 grid { height: 1 width: 10 channels: 2 is_sequence: true } } }
      layers { name: "past" inputs: "signal"
               convolution { filters: 4 size: 2 stride: 1 dilation: 2 padding: CAUSAL } }
      layers { name: "gated" inputs: "past" gate {} }
      layers { name: "sum" inputs: ["gated", "signal"] add {} }
      layers { name: "even" inputs: "sum" layer_norm { epsilon: 0.001 } }
      layers { name: "mean" inputs: "even" pool { kind: MEAN } }
      outputs { layer: "flat" }
      outputs { layer: "mean" })",
                                                            &graph));
  Matrix<float> features(20, 36);
  std::ranges::fill(features.values(), 7.0F);
  const std::vector<Row> rows = RowRange(0, 20);
  Plan plan = Must(Plan::Compile(graph, {36, 20, true}));

  const size_t before = allocations;
  plan.Forward(FeedOf(features), rows, 1);
  plan.Backward();
  EXPECT_EQ(allocations, before);
}

}  // namespace

}  // namespace accrete
