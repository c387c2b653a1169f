#include <algorithm>
#include <numbers>

#include "subnetworks/backends/kernels.h"
#include "subnetworks/backends/packets.h"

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

Packet Sigmoid(Packet x) { return Eigen::internal::scalar_logistic_op<float>().packetOp(x); }
Packet Tanh(Packet x) { return Eigen::internal::ptanh(x); }
Packet OneMinus(Packet x) { return psub(Splat(1), x); }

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

[[gnu::flatten]] void ActivationForward(Activation function, Block input, Block output) {
  switch (function) {
    case Activation::kRelu:
      return Transform(
          output, [](Packet x) { return Eigen::internal::pmax(x, Splat(0)); }, input);
    case Activation::kSilu:
      return Transform(
          output, [](Packet x) { return pmul(x, Sigmoid(x)); }, input);
    case Activation::kTanh:
      return Transform(output, Tanh, input);
    case Activation::kSigmoid:
      return Transform(output, Sigmoid, input);
  }
}

[[gnu::flatten]] void ActivationBackward(Activation function, const Backward& pass) {
  const auto chain = [&](auto slope) {
    Transform(
        pass.input_gradient, [&](Packet x, Packet gradient) { return pmul(slope(x), gradient); },
        pass.input, pass.output_gradient);
  };
  switch (function) {
    case Activation::kRelu:
      return chain([](Packet x) {
        return Eigen::internal::pand(Eigen::internal::pcmp_lt(Splat(0), x), Splat(1));
      });
    case Activation::kSilu:
      return chain([](Packet x) {
        const Packet y = Sigmoid(x);
        return pmul(y, pmadd(x, OneMinus(y), Splat(1)));
      });
    case Activation::kTanh:
      return chain([](Packet x) { return OneMinus(pmul(Tanh(x), Tanh(x))); });
    case Activation::kSigmoid:
      return chain([](Packet x) { return pmul(Sigmoid(x), OneMinus(Sigmoid(x))); });
  }
}

void Dropout(float rate, uint32_t key, Block input, Block output) {
  const auto threshold = static_cast<uint32_t>(rate * 0x1p32);
  const float boost = 1 / (1 - rate);
  for (int row = 0; row < input.rows; ++row) {
    const float* __restrict in = input.row(row);
    float* __restrict out = output.row(row);
    const uint32_t first = key + static_cast<uint32_t>(row) * input.columns;
    // Hashing the position needs no state, so the compiler vectorises this loop.
    for (int column = 0; column < input.columns; ++column) {
      uint32_t bits = (first + column) * 0x9e3779b1U;
      bits = (bits ^ (bits >> 15)) * 0x85ebca6bU;
      bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
      out[column] = in[column] * (bits < threshold ? 0 : boost);
    }
  }
}

[[gnu::flatten]] void AddTo(Block addend, Block sum) {
  Transform(
      sum, [](Packet left, Packet right) { return padd(left, right); }, sum, addend);
}

}  // namespace accrete::kernels
