// Times single rows through a model that is in memory, from their cells as text to predictions.
// Prints the median milliseconds on all cores and on one, and the model's own estimate.

#include <tbb/task_arena.h>

#include <cstdio>
#include <vector>

#include "base/clock.h"
#include "base/status.h"
#include "bench/support.h"
#include "ensemble/model/model.h"
#include "table/read/read.h"
#include "table/schema/columns.h"

namespace accrete {
namespace {

absl::StatusOr<double> MedianSeconds(const Model& model, const TextTable& text) {
  constexpr size_t kTurns = 201;
  std::vector<double> seconds;
  for (size_t turn = 0; turn < kTurns; ++turn) {
    const size_t row = turn % text.rows();
    const double start = SteadySeconds();
    ASSIGN_OR_RETURN(const Table table, model.Convert(text, RowRange(row, row + 1)));
    model.Predict(table);
    seconds.push_back(SteadySeconds() - start);
  }
  return Median(seconds);
}

absl::Status Measure(std::span<char*> arguments) {
  if (arguments.size() != 2) return BadInput("usage: bench_latency MODEL ROWS");
  ASSIGN_OR_RETURN(const ModelFile file, ReadModelFile(arguments[0]));
  ASSIGN_OR_RETURN(const Model model, Model::Load(file));
  ASSIGN_OR_RETURN(const TextTable text, ReadTable({arguments[1]}, model.columns()));
  if (text.rows() == 0) return BadInput("there are no rows");
  ASSIGN_OR_RETURN(const double on_all, MedianSeconds(model, text));
  ASSIGN_OR_RETURN(const double on_one,
                   tbb::task_arena(1).execute([&] { return MedianSeconds(model, text); }));
  std::printf("%.3f ms on all cores, %.3f on one, %.3f estimated\n", 1e3 * on_all, 1e3 * on_one,
              1e3 * Winner(*file.manifest.iterations().rbegin())->cost().latency());
  return absl::OkStatus();
}

}  // namespace
}  // namespace accrete

int main(int argc, char** argv) {
  return accrete::ExitStatus(accrete::Measure({argv + 1, argv + argc}));
}
