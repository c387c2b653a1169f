#ifndef ACCRETE_BENCH_SUPPORT_H_
#define ACCRETE_BENCH_SUPPORT_H_

#include <algorithm>
#include <cstdio>
#include <vector>

#include "absl/status/status.h"

namespace accrete {

inline double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// Prints a failure, and gives the exit status.
inline int ExitStatus(const absl::Status& status) {
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}

}  // namespace accrete

#endif  // ACCRETE_BENCH_SUPPORT_H_
