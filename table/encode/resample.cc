#include "table/encode/resample.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace accrete {
namespace {

// Along one axis, whose positions each have `run` values in a row.
void ResampleAxis(const float* from, int from_count, float* to, int to_count, size_t run) {
  const double scale = static_cast<double>(from_count) / to_count;
  const double reach = std::max(scale, 1.0);
  for (int place = 0; place < to_count; ++place, to += run) {
    const double center = (place + 0.5) * scale - 0.5;
    const int first = std::max(static_cast<int>(std::floor(center - reach)) + 1, 0);
    const int end = std::min(static_cast<int>(std::ceil(center + reach)), from_count);
    const auto weight_of = [&](int source) { return 1 - std::abs(source - center) / reach; };
    double total = 0;
    for (int source = first; source < end; ++source) total += weight_of(source);
    std::fill_n(to, run, 0.0F);
    for (int source = first; source < end; ++source) {
      const auto weight = static_cast<float>(weight_of(source) / total);
      for (size_t i = 0; i < run; ++i) to[i] += weight * from[source * run + i];
    }
  }
}

}  // namespace

void Resample(const float* from, const v1::Grid& from_grid, float* to, const v1::Grid& to_grid) {
  const size_t channels = from_grid.channels();
  const size_t from_line = from_grid.width() * channels;
  const size_t to_line = to_grid.width() * channels;
  thread_local std::vector<float> lines;
  lines.resize(to_grid.height() * from_line);
  ResampleAxis(from, from_grid.height(), lines.data(), to_grid.height(), from_line);
  for (int line = 0; line < to_grid.height(); ++line)
    ResampleAxis(&lines[line * from_line], from_grid.width(), to + line * to_line, to_grid.width(),
                 channels);
}

}  // namespace accrete
