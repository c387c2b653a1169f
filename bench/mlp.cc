// accrete's side of mlp.py. It times the trainer that `fit` uses, held-out checks included, and
// prints the examples per second and the kernels that ran.

#include <cstdio>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/clock.h"
#include "base/random.h"
#include "base/status.h"
#include "bench/support.h"
#include "proto/spec/resolve.h"
#include "subnetworks/backends/kernels.h"
#include "subnetworks/training/trainer.h"

namespace accrete {
namespace {

constexpr int kHeldOutRows = 256;

Dataset MakeDataset(size_t rows, int inputs) {
  Dataset dataset{.table = {.rows = rows}};
  dataset.head.set_kind(v1::Head::REGRESSION);
  dataset.head.set_deviation(1);
  Random random(1);
  for (int input = 0; input < inputs; ++input) {
    dataset.schema.add_columns();
    std::vector<double> cells(rows);
    for (double& cell : cells) cell = random.Normal();
    dataset.table.fields.push_back(Blob::Own(cells));
  }
  for (size_t row = 0; row < rows; ++row) {
    dataset.targets.labels.push_back(dataset.table[0][row] * dataset.table[1][row]);
    dataset.targets.weights.push_back(1);
  }
  return dataset;
}

absl::Status Measure(std::span<char*> arguments) {
  struct {
    int rows, inputs, layers, width, batch, epochs;
  } shape{};
  const std::vector fields = {&shape.rows,  &shape.inputs, &shape.layers,
                              &shape.width, &shape.batch,  &shape.epochs};
  for (size_t i = 0; i < fields.size(); ++i) {
    if (i >= arguments.size() || !absl::SimpleAtoi(arguments[i], fields[i]) || *fields[i] < 2) {
      return BadInput("usage: bench_mlp ROWS INPUTS LAYERS WIDTH BATCH EPOCHS, each 2 or more");
    }
  }
  v1::Builder builder;
  v1::NetRecipe& net = *builder.mutable_net();
  net.mutable_hidden()->Resize(shape.layers, shape.width);
  net.set_batch_size(shape.batch);
  net.set_epochs(shape.epochs);
  net.mutable_optimizer()->set_learning_rate(1e-3);
  net.mutable_optimizer()->set_weight_decay(0.01);

  const Dataset dataset = MakeDataset(shape.rows + kHeldOutRows, shape.inputs);
  const std::vector<Row> training = RowRange(0, shape.rows);
  const std::vector<Row> held_out = RowRange(shape.rows, dataset.table.rows);
  FeatureStore store(dataset);
  ASSIGN_OR_RETURN(const auto trainer,
                   StartTraining(ResolveBuilder(builder), {store, training, held_out}));
  const double start = SteadySeconds();
  while (!trainer->done()) RETURN_IF_ERROR(trainer->Advance(0));
  const double seconds = SteadySeconds() - start;
  ASSIGN_OR_RETURN(const TrainedFold trained, trainer->Finish());
  // Counted and not assumed, in case training ended early.
  const size_t parameters = std::get<Net>(trained.model.family).parameters.As<float>().size();
  const double examples = trained.operations / (6.0 * static_cast<double>(parameters));
  std::printf("%.0f %s\n", examples / seconds, kernels::InstructionSet());
  return absl::OkStatus();
}

}  // namespace
}  // namespace accrete

int main(int argc, char** argv) {
  return accrete::ExitStatus(accrete::Measure({argv + 1, argv + argc}));
}
