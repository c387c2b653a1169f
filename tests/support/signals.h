#ifndef ACCRETE_TESTS_SUPPORT_SIGNALS_H_
#define ACCRETE_TESTS_SUPPORT_SIGNALS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/random.h"

namespace accrete {

// 80 to 96 noisy steps, with a dip of four at a random place if `has_dip`.
inline std::string LightCurve(bool has_dip, Random& random) {
  std::vector<double> flux(80 + random.Below(17));
  for (double& value : flux) value = 1 + 0.01 * random.Normal();
  const size_t start = random.Below(flux.size() - 4);
  for (size_t step = start; has_dip && step < start + 4; ++step) flux[step] -= 0.035;
  return absl::StrCat("[", absl::StrJoin(flux, ","), "]");
}

// JSON Lines with `flux`, a `brightness` that tells nothing, and `has_planet`.
inline std::string LightCurves(int rows, uint64_t seed = 1) {
  Random random(seed);
  std::string lines;
  for (int row = 0; row < rows; ++row) {
    const std::string flux = LightCurve(row % 2 == 0, random);
    absl::StrAppend(&lines, R"({"flux":)", flux, R"(,"brightness":)", random.Normal(),
                    R"(,"has_planet":)", row % 2 == 0 ? "true" : "false", "}\n");
  }
  return lines;
}

// The same as CSV, with the label y.
inline std::string LightCurvesCsv(int rows, uint64_t seed = 1) {
  Random random(seed);
  std::string csv = "flux,brightness,y\n";
  for (int row = 0; row < rows; ++row) {
    const std::string flux = LightCurve(row % 2 == 0, random);
    absl::StrAppend(&csv, "\"", flux, "\",", random.Normal(), row % 2 == 0 ? ",yes\n" : ",no\n");
  }
  return csv;
}

}  // namespace accrete

#endif  // ACCRETE_TESTS_SUPPORT_SIGNALS_H_
