#include <algorithm>
#include <numbers>

#include "subnetworks/backends/activations.h"
#include "subnetworks/backends/kernels.h"

namespace accrete::kernels {
namespace {

constexpr float kTurn = 2 * std::numbers::pi_v<float>;

// Sets each packet of `output` to `function` of the packets in the same place of `inputs`.
template <typename Function, typename... Blocks>
void Transform(Block output, Function function, Blocks... inputs) {
  for (int row = 0; row < output.rows; ++row) {
    for (int column = 0; column < output.columns; column += kPacket) {
      Store(output.row(row) + column, function(Load(inputs.row(row) + column)...));
    }
  }
}

// Where one input's parameters lie in a periodic layer's.
template <typename T>
struct Waves {
  Waves(T* layer, ptrdiff_t input, ptrdiff_t count, ptrdiff_t width)
      : weights(layer + input * (width * count + width + 2 * count)),
        biases(weights + width * count),
        frequencies(biases + width),
        phases(frequencies + count) {}

  Packet Angle(int wave, Packet x) const {
    return pmadd(Splat(kTurn * frequencies[wave]), x, Splat(kTurn * phases[wave]));
  }

  T* weights;
  T* biases;
  T* frequencies;
  T* phases;
};

}  // namespace

void ActivationForward(Block input, Block output, const Finish& finish) {
  for (int row = 0; row < input.rows; ++row)
    std::copy_n(input.row(row), input.columns, output.row(row));
  if (const Finisher finisher = FinisherFor(finish))
    finisher(finish, output, {0, output.rows, 0, output.columns});
}

[[gnu::flatten]] void ActivationBackward(const Backward& pass, Block slopes) {
  if (pass.input_gradient.data == nullptr) return;
  Transform(
      pass.input_gradient, [](Packet left, Packet right) { return pmul(left, right); },
      pass.output_gradient, slopes);
}

[[gnu::flatten]] void ReluForward(Block input, Block output) {
  Transform(
      output, [](Packet x) { return Relu(x); }, input);
}

[[gnu::flatten]] void ReluBackward(const Backward& pass, Block output) {
  if (pass.input_gradient.data == nullptr) return;
  Transform(
      pass.input_gradient,
      [](Packet gradient, Packet value) { return value > Splat(0) ? gradient : Splat(0); },
      pass.output_gradient, output);
}

[[gnu::flatten]] void ScaleForward(const float* parameters, Block input, Block output) {
  for (int row = 0; row < input.rows; ++row) {
    const Packet factor = Splat(parameters[row]);
    Transform(
        output.Rows(row, 1), [&](Packet x) { return pmul(factor, x); }, input.Rows(row, 1));
  }
}

[[gnu::flatten]] void ScaleBackward(const Backward& pass) {
  for (int row = 0; row < pass.input.rows; ++row) {
    pass.parameter_gradients[row] =
        Dot(pass.input.row(row), pass.output_gradient.row(row), pass.input.columns);
  }
  if (pass.input_gradient.data != nullptr)
    ScaleForward(pass.parameters, pass.output_gradient, pass.input_gradient);
}

[[gnu::flatten]] void PeriodicForward(const float* parameters, Block input, Block waves,
                                      Block output) {
  const int count = waves.rows / input.rows;
  const int width = output.rows / input.rows;
  for (int i = 0; i < input.rows; ++i) {
    const Waves own(parameters, i, count, width);
    for (int wave = 0; wave < count; ++wave) {
      Transform(
          waves.Rows(i * count + wave, 1),
          [&](Packet x) { return Eigen::internal::pcos(own.Angle(wave, x)); }, input.Rows(i, 1));
    }
    DenseForward(own.weights, waves.Rows(i * count, count), output.Rows(i * width, width));
  }
}

[[gnu::flatten]] void PeriodicBackward(const Backward& pass, Block waves) {
  const int count = waves.rows / pass.input.rows;
  const int width = pass.output_gradient.rows / pass.input.rows;
  const int columns = pass.input.columns;
  for (int i = 0; i < pass.input.rows; ++i) {
    const Waves own(pass.parameters, i, count, width);
    const Waves gradients(pass.parameter_gradients, i, count, width);
    const Block outputs = pass.output_gradient.Rows(i * width, width);
    float* input_gradient =
        pass.input_gradient.data == nullptr ? nullptr : pass.input_gradient.row(i);
    if (input_gradient != nullptr) std::fill_n(input_gradient, columns, 0.0F);
    for (int unit = 0; unit < width; ++unit)
      gradients.biases[unit] = Sum(outputs.row(unit), columns);

    for (int wave = 0; wave < count; ++wave) {
      for (int unit = 0; unit < width; ++unit) {
        gradients.weights[unit * count + wave] =
            Dot(outputs.row(unit), waves.row(i * count + wave), columns);
      }
      Packet frequency_sum = Splat(0);
      Packet phase_sum = Splat(0);
      for (int column = 0; column < columns; column += kPacket) {
        const Packet x = Load(pass.input.row(i) + column);
        Packet slope = Splat(0);
        for (int unit = 0; unit < width; ++unit) {
          slope = pmadd(Splat(own.weights[unit * count + wave]), Load(outputs.row(unit) + column),
                        slope);
        }
        slope = pmul(pmul(slope, Splat(-kTurn)), Eigen::internal::psin(own.Angle(wave, x)));
        frequency_sum = pmadd(slope, x, frequency_sum);
        phase_sum = padd(phase_sum, slope);
        if (input_gradient != nullptr) {
          Store(input_gradient + column,
                pmadd(slope, Splat(own.frequencies[wave]), Load(input_gradient + column)));
        }
      }
      gradients.frequencies[wave] = predux(frequency_sum);
      gradients.phases[wave] = predux(phase_sum);
    }
  }
}

[[gnu::flatten]] void AddTo(Block addend, Block sum) {
  Transform(
      sum, [](Packet left, Packet right) { return padd(left, right); }, sum, addend);
}

}  // namespace accrete::kernels
