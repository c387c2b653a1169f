#ifndef ACCRETE_ENSEMBLE_METRICS_BOOTSTRAP_H_
#define ACCRETE_ENSEMBLE_METRICS_BOOTSTRAP_H_

#include <functional>
#include <span>
#include <vector>

#include "table/table.h"

namespace accrete {

// Some figures of the rows, under these weights. It is called from several threads.
using Statistics = std::function<std::vector<double>(std::span<const double> weights)>;

struct Uncertainty {
  std::vector<double> standard_errors;  // NaN where the draws do not give one.
  size_t units = 0;
};

// Draws as many units as the rows have, with replacement, `draws` times. The draws are seeded, and
// the result does not depend on the threads.
Uncertainty Bootstrap(const Targets& targets, int draws, const Statistics& statistics);

// How many standard errors a 95% interval reaches to each side, by Student's t.
double Reach95(size_t units);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_METRICS_BOOTSTRAP_H_
