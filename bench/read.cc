// accrete's side of read.py: all that `fit` does to a file before it trains.
// Prints the seconds taken and the rows read.

#include <cstdio>

#include "base/clock.h"
#include "base/status.h"
#include "table/prepare/prepare.h"
#include "table/read/read.h"

namespace accrete {
namespace {

absl::Status Measure(const std::string& path) {
  v1::JobSpec spec;
  spec.set_label("y");
  const double start = SteadySeconds();
  ASSIGN_OR_RETURN(const TextTable text, ReadTable({path}, {spec.label()}));
  ASSIGN_OR_RETURN(const PreparedDataset prepared, PrepareDataset(text, spec));
  std::printf("%f %zu\n", SteadySeconds() - start, prepared.dataset.table.rows);
  return absl::OkStatus();
}

}  // namespace
}  // namespace accrete

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2 ? accrete::Measure(argv[1]) : accrete::BadInput("usage: bench_read FILE");
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}
