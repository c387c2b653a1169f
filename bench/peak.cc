// Prints the most GFLOP/s that one core reaches: fused multiply-adds that never leave registers.

#include <algorithm>
#include <array>
#include <cstdio>

#include "base/clock.h"

namespace {

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif
using Vector [[gnu::vector_size(kLanes * sizeof(float))]] = float;

// Enough independent sums to hide the latency of each.
constexpr int kSums = 12;
constexpr int kSteps = 20'000'000;

volatile float factor = 0.5;  // The compiler may neither know this nor skip what is stored in it.

double Measure() {
  std::array<Vector, kSums> sums{};
  for (Vector& sum : sums) sum += factor;
  const Vector half = Vector{} + factor;
  const double start = accrete::SteadySeconds();
  for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = sum * half + half;
  }
  Vector total{};
  for (const Vector& sum : sums) total += sum;
  factor = total[0] / (2 * kSums);
  return 2e-9 * kLanes * kSums * kSteps / (accrete::SteadySeconds() - start);
}

}  // namespace

int main() {
  double best = 0;
  for (int turn = 0; turn < 10; ++turn) best = std::max(best, Measure());
  std::printf("%.0f\n", best);
}
