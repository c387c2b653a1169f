#include <cstdlib>
#include <new>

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
  const v1::Graph graph = BuildMlp(recipe, inputs, {}, none);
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
    plan.Forward(features, rows, step, timer.LapsOf(StepTimer::Span::FORWARD));
    timer.Lap(StepTimer::Span::LOSS);
    plan.Backward(timer.LapsOf(StepTimer::Span::BACKWARD));
    optimizer.Apply(plan.parameters(), plan.gradients(), 1);
    timer.End();
  }
  EXPECT_EQ(allocations, before_steps);
  EXPECT_GT(before_steps, before_compiling);
}

}  // namespace

}  // namespace accrete
