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
void SumGradients(const Backward& pass, Block standardised) {
  for (int row = 0; row < pass.input.rows; ++row) {
    const float* gradient = pass.output_gradient.row(row);
    pass.parameter_gradients[row] = Dot(gradient, standardised.row(row), pass.input.columns);
    pass.parameter_gradients[pass.input.rows + row] = Sum(gradient, pass.input.columns);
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
  SumGradients(pass, notes);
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

[[gnu::flatten]] void LayerNormForward(const float* parameters, float epsilon, Block input,
                                       Block notes, Block output) {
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
    Store(notes.row(width) + column, inverse);
    for (int row = 0; row < width; ++row) {
      const Packet standardised = inverse * (Load(input.row(row) + column) - mean);
      Store(notes.row(row) + column, standardised);
      Store(output.row(row) + column,
            pmadd(standardised, Splat(parameters[row]), Splat(parameters[width + row])));
    }
  }
}

[[gnu::flatten]] void LayerNormBackward(const Backward& pass, Block notes) {
  const int width = pass.input.rows;
  const Packet share = Splat(1 / static_cast<float>(width));
  SumGradients(pass, notes);
  for (int column = 0; column < pass.input.columns && pass.input_gradient.data != nullptr;
       column += kPacket) {
    const auto slope = [&](int row) {
      return Splat(pass.parameters[row]) * Load(pass.output_gradient.row(row) + column);
    };
    Packet mean = Splat(0);
    Packet along = Splat(0);
    for (int row = 0; row < width; ++row) {
      mean += share * slope(row);
      along += share * slope(row) * Load(notes.row(row) + column);
    }
    const Packet inverse = Load(notes.row(width) + column);
    for (int row = 0; row < width; ++row) {
      Store(pass.input_gradient.row(row) + column,
            inverse * (slope(row) - mean - along * Load(notes.row(row) + column)));
    }
  }
}

}  // namespace accrete::kernels
