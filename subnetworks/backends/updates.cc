// Plain loops: the compiler fuses and vectorises each into one pass over the parameters.

#include <cmath>

#include "subnetworks/backends/kernels.h"
#include "subnetworks/backends/packets.h"

namespace accrete::kernels {

[[gnu::flatten]] double SquaredNorm(std::span<const float> values) {
  const size_t whole = values.size() / kPacket * kPacket;
  double sum = Dot(values.data(), values.data(), static_cast<int>(whole));
  for (const float value : values.subspan(whole)) sum += value * value;
  return sum;
}

void MoveTowards(std::span<const float> targets, float share, float* __restrict values) {
  for (size_t i = 0; i < targets.size(); ++i) values[i] += share * (targets[i] - values[i]);
}

void MomentumUpdate(const Update& update, std::span<float> parameters,
                    const float* __restrict gradients, float* __restrict means) {
  const Update step = update;  // A copy cannot alias the parameters.
  for (size_t i = 0; i < parameters.size(); ++i) {
    means[i] = step.beta1 * means[i] + step.gradient_scale * gradients[i] + step.l2 * parameters[i];
    parameters[i] = step.shrink * parameters[i] - step.rate * means[i];
  }
}

void AdaptiveUpdate(const Update& update, std::span<float> parameters,
                    const float* __restrict gradients, float* __restrict means,
                    float* __restrict squares) {
  const Update step = update;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const float gradient = step.gradient_scale * gradients[i] + step.l2 * parameters[i];
    means[i] = step.beta1 * means[i] + (1 - step.beta1) * gradient;
    squares[i] = step.beta2 * squares[i] + (1 - step.beta2) * gradient * gradient;
    parameters[i] =
        step.shrink * parameters[i] - step.rate * means[i] / (std::sqrt(squares[i]) + step.epsilon);
  }
}

}  // namespace accrete::kernels
