#include <algorithm>
#include <cmath>

#include "subnetworks/backends/packets.h"

namespace accrete::kernels {
namespace {

void Affine(const float* from, float factor, float offset, int columns, float* to) {
  for (int column = 0; column < columns; column += kPacket)
    Store(to + column, pmadd(Load(from + column), Splat(factor), Splat(offset)));
}

// Into the first two runs of the parameters' gradients.
void SumGradients(const Backward& pass, int channels, Block standardised) {
  float* factors = pass.parameter_gradients;
  float* offsets = factors + channels;
  std::fill(factors, offsets + channels, 0.0F);
  for (int first = 0; first < pass.input.rows; first += channels) {
    for (int channel = 0; channel < channels; ++channel) {
      const float* gradient = pass.output_gradient.row(first + channel);
      factors[channel] += Dot(gradient, standardised.row(first + channel), pass.input.columns);
      offsets[channel] += Sum(gradient, pass.input.columns);
    }
  }
}

// Layer normalisation at one position. `inverses` gets one over each example's deviation.
void Standardise(const float* parameters, float epsilon, Block input, Block notes, float* inverses,
                 Block output) {
  const int width = input.rows;
  const Packet share = Splat(1 / static_cast<float>(width));
  for (int column = 0; column < input.columns; column += kPacket) {
    Packet mean = Splat(0);
    for (int row = 0; row < width; ++row) mean += share * Load(input.row(row) + column);
    Packet variance = Splat(epsilon);
    for (int row = 0; row < width; ++row) {
      const Packet offset = Load(input.row(row) + column) - mean;
      variance += share * offset * offset;
    }
    const Packet inverse = Splat(1) / Eigen::internal::psqrt(variance);
    Store(inverses + column, inverse);
    for (int row = 0; row < width; ++row) {
      const Packet standardised = inverse * (Load(input.row(row) + column) - mean);
      Store(notes.row(row) + column, standardised);
      Store(output.row(row) + column,
            pmadd(standardised, Splat(parameters[row]), Splat(parameters[width + row])));
    }
  }
}

void PassThroughStandardising(const Backward& pass, Block notes, const float* inverses) {
  const int width = pass.input.rows;
  const Packet share = Splat(1 / static_cast<float>(width));
  for (int column = 0; column < pass.input.columns; column += kPacket) {
    const auto slope = [&](int row) {
      return Splat(pass.parameters[row]) * Load(pass.output_gradient.row(row) + column);
    };
    Packet mean = Splat(0);
    Packet along = Splat(0);
    for (int row = 0; row < width; ++row) {
      mean += share * slope(row);
      along += share * slope(row) * Load(notes.row(row) + column);
    }
    const Packet inverse = Load(inverses + column);
    for (int row = 0; row < width; ++row) {
      Store(pass.input_gradient.row(row) + column,
            inverse * (slope(row) - mean - along * Load(notes.row(row) + column)));
    }
  }
}

}  // namespace

[[gnu::flatten]] void BatchNormForward(const float* parameters, float epsilon, int count,
                                       Block input, Block notes, Block output) {
  const int width = input.rows;
  const int columns = input.columns;
  for (int row = 0; row < width; ++row) {
    float* values = notes.row(row);
    const auto pad = [&] { std::fill(values + count, values + columns, 0.0F); };
    float mean = parameters[2 * width + row];
    float variance = parameters[3 * width + row];
    if (count > 0) {
      std::copy_n(input.row(row), count, values);
      pad();
      notes.row(width + row)[0] = mean = Sum(values, columns) / static_cast<float>(count);
    }
    Affine(input.row(row), 1, -mean, columns, values);
    if (count > 0) {
      pad();
      notes.row(width + row)[1] = variance =
          Dot(values, values, columns) / static_cast<float>(count);
    }
    Affine(values, 1 / std::sqrt(variance + epsilon), 0, columns, values);
    Affine(values, parameters[row], parameters[width + row], columns, output.row(row));
  }
}

[[gnu::flatten]] void BatchNormBackward(const Backward& pass, float epsilon, int count,
                                        Block notes) {
  const int width = pass.input.rows;
  SumGradients(pass, width, notes);
  for (int row = 0; row < width && pass.input_gradient.data != nullptr; ++row) {
    const Packet factor =
        Splat(pass.parameters[row] / std::sqrt(notes.row(width + row)[1] + epsilon));
    const Packet along = Splat(pass.parameter_gradients[row] / static_cast<float>(count));
    const Packet mean = Splat(pass.parameter_gradients[width + row] / static_cast<float>(count));
    float* out = pass.input_gradient.row(row);
    for (int column = 0; column < pass.input.columns; column += kPacket) {
      Store(out + column, factor * (Load(pass.output_gradient.row(row) + column) - mean -
                                    along * Load(notes.row(row) + column)));
    }
    std::fill(out + count, out + pass.input.columns, 0.0F);
  }
}

[[gnu::flatten]] void LayerNormForward(const float* parameters, float epsilon, int channels,
                                       Block input, Block notes, Block output) {
  for (int first = 0; first < input.rows; first += channels) {
    Standardise(parameters, epsilon, input.Rows(first, channels), notes.Rows(first, channels),
                notes.row(input.rows + first / channels), output.Rows(first, channels));
  }
}

[[gnu::flatten]] void LayerNormBackward(const Backward& pass, int channels, Block notes) {
  SumGradients(pass, channels, notes);
  if (pass.input_gradient.data == nullptr) return;
  for (int first = 0; first < pass.input.rows; first += channels) {
    const Backward position{pass.input.Rows(first, channels),
                            pass.output_gradient.Rows(first, channels), pass.parameters,
                            pass.input_gradient.Rows(first, channels)};
    PassThroughStandardising(position, notes.Rows(first, channels),
                             notes.row(pass.input.rows + first / channels));
  }
}

}  // namespace accrete::kernels
