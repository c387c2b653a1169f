// accrete's side of cnn.py. It times the steps that `fit` takes, from a table's bytes to the
// optimiser, and prints the examples per second, the net's parameters and multiplications, and the
// kernels that ran.

#include <cinttypes>
#include <cstdio>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/clock.h"
#include "base/random.h"
#include "base/status.h"
#include "bench/support.h"
#include "proto/spec/parse.h"
#include "proto/spec/resolve.h"
#include "subnetworks/training/flush_denormals.h"
#include "subnetworks/training/net_run.h"
#include "table/tensor.h"

namespace accrete {
namespace {

constexpr int kRows = 4096;
constexpr int kHeldOutRows = 64;
constexpr int kSide = 28;
constexpr int kClasses = 10;
constexpr int kWarmUpSteps = 5;

Dataset MakeDataset(size_t rows) {
  Dataset dataset{.table = {.rows = rows}};
  dataset.head.set_kind(v1::Head::MULTICLASS);
  for (int label = 0; label < kClasses; ++label) {
    dataset.head.add_classes(absl::StrCat(label));
    dataset.head.add_class_shares(1.0 / kClasses);
  }
  v1::Column& column = *dataset.schema.add_columns();
  column.set_name("image");
  column.set_type(v1::Column::IMAGE);
  for (const int size : {kSide, kSide, 1}) column.add_shape(size);
  column.add_means(0);
  column.add_deviations(255);

  Random random(1);
  std::vector<uint32_t> words(rows + 1);  // As Table lays out a field of tensors.
  for (size_t row = 0; row < rows; ++row) {
    words[row] = words.size();
    std::vector<uint8_t> pixels(size_t{kSide} * kSide);
    for (uint8_t& pixel : pixels) pixel = static_cast<uint8_t>(random.Below(256));
    TensorCell{true, kSide, kSide, 1, pixels.data()}.AppendTo(words);
    dataset.targets.labels.push_back(static_cast<double>(random.Below(kClasses)));
    dataset.targets.weights.push_back(1);
  }
  words[rows] = words.size();
  dataset.table.fields.push_back(Blob::Own(std::move(words)));
  return dataset;
}

absl::Status Measure(std::span<char*> arguments) {
  int steps = 0;
  if (arguments.size() != 2 || !absl::SimpleAtoi(arguments[1], &steps) || steps < 1)
    return BadInput("usage: bench_cnn NET STEPS, where NET is a net's options as YAML");
  ASSIGN_OR_RETURN(
      const v1::JobSpec spec,
      ParseSpec(absl::StrCat("generator: {pool: {builders: [{net: ", arguments[0], "}]}}")));
  const v1::NetRecipe recipe = ResolveBuilder(spec.generator().pool().builders(0)).net();

  const Dataset dataset = MakeDataset(kRows + kHeldOutRows);
  const std::vector<Row> training = RowRange(0, kRows);
  const std::vector<Row> held_out = RowRange(kRows, dataset.table.rows);
  FeatureStore store(dataset);
  ASSIGN_OR_RETURN(const auto run,
                   NetRun::Start(recipe, {}, {store, training, held_out}, /*parts=*/1));
  Plan& plan = run->plan();
  Optimizer optimizer(recipe.optimizer(), plan.segments());

  [[maybe_unused]] const FlushDenormals flush;
  double start = 0;
  for (int step = 0; step < kWarmUpSteps + steps; ++step) {
    if (step == kWarmUpSteps) start = SteadySeconds();
    run->ComputeGradients(step, /*part=*/0);
    optimizer.Apply(plan.parameters(), plan.gradients(), 1);
    run->EndStep();
  }
  std::printf("%.0f %zu %" PRId64 " %s\n", steps / (SteadySeconds() - start) * plan.batch_size(),
              plan.parameter_count(), plan.multiplications(), kernels::InstructionSet());
  return absl::OkStatus();
}

}  // namespace
}  // namespace accrete

int main(int argc, char** argv) {
  return accrete::ExitStatus(accrete::Measure({argv + 1, argv + argc}));
}
