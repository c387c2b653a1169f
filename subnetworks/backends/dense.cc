// Matrix products as register tiles. A step's matrices fit in cache, so they are used where they
// lie, without the packing and the work memory of a general product.

#include <algorithm>
#include <array>

#include "subnetworks/backends/activations.h"
#include "subnetworks/backends/kernels.h"
#include "subnetworks/backends/packets.h"

namespace accrete::kernels {
namespace {

// result = left * right + bias, where only `left` may be stored transposed.
struct Product {
  const float* left;
  ptrdiff_t left_row_step;
  ptrdiff_t left_depth_step;
  Block right;        // Readable up to the next whole packet past result.columns.
  const float* bias;  // One for each row, or null.
  Block result;       // Here `columns` and `stride` may be any number.
  Finish finish;
  Finisher finisher = FinisherFor(finish);
};

template <int kRows, int kPackets>
[[gnu::flatten]] void MultiplyTile(const Product& product, int row, int column) {
  std::array<std::array<Packet, kPackets>, kRows> sums;
  for (int r = 0; r < kRows; ++r) {
    for (Packet& sum : sums[r]) sum = Splat(product.bias == nullptr ? 0 : product.bias[row + r]);
  }
  const float* left = product.left + row * product.left_row_step;
  const float* right = product.right.data + column;
  for (int k = 0; k < product.right.rows; ++k) {
    std::array<Packet, kPackets> factors;
    for (ptrdiff_t p = 0; p < kPackets; ++p) factors[p] = Load(right + p * kPacket);
    for (int r = 0; r < kRows; ++r) {
      const Packet scale = Splat(left[r * product.left_row_step]);
      for (int p = 0; p < kPackets; ++p) sums[r][p] = pmadd(scale, factors[p], sums[r][p]);
    }
    left += product.left_depth_step;
    right += product.right.stride;
  }
  const Block result = product.result;
  const int room = result.columns - column;
#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r) {
    float* out = result.row(row + r) + column;
    if (kPackets == 1 && room < kPacket) {
      std::array<float, kPacket> last;
      Store(last.data(), sums[r][0]);
      std::copy_n(last.begin(), room, out);
    } else {
      for (ptrdiff_t p = 0; p < kPackets; ++p) Store(out + p * kPacket, sums[r][p]);
    }
  }
  if (product.finisher != nullptr)
    product.finisher(product.finish, result, {row, kRows, column, kPackets * kPacket});
}

template <int kPackets>
void MultiplyPanel(const Product& product, int column) {
  const int rows = product.result.rows;
  int row = 0;
  for (; row + kTileRows <= rows; row += kTileRows)
    MultiplyTile<kTileRows, kPackets>(product, row, column);
  for (; row + 4 <= rows; row += 4) MultiplyTile<4, kPackets>(product, row, column);
  for (; row + 2 <= rows; row += 2) MultiplyTile<2, kPackets>(product, row, column);
  if (row < rows) MultiplyTile<1, kPackets>(product, row, column);
}

void Multiply(const Product& product) {
  ForEachPanel(product.result.columns,
               [&](auto packets, int column) { MultiplyPanel<packets()>(product, column); });
}

[[gnu::flatten]] Block Transpose(Block block, float* scratch) {
  const int columns = static_cast<int>(RoundUpToLanes(block.rows));
  const Block transposed{scratch, block.columns, columns, columns + kLanes};
  for (int row = 0; row < block.rows; row += kPacket) {
    for (int column = 0; column < block.columns; column += kPacket) {
      Eigen::internal::PacketBlock<Packet, kPacket> square;
      for (int i = 0; i < kPacket; ++i) square.packet[i] = Load(block.row(row + i) + column);
      Eigen::internal::ptranspose(square);
      for (int i = 0; i < kPacket; ++i) Store(transposed.row(column + i) + row, square.packet[i]);
    }
  }
  return transposed;
}

// Multiplies `values` by `factors` in place.
[[gnu::flatten]] float MultiplyAndSum(const float* factors, float* values, int count) {
  Packet sum = Splat(0);
  for (int i = 0; i < count; i += kPacket) {
    const Packet product = pmul(Load(factors + i), Load(values + i));
    Store(values + i, product);
    sum = padd(sum, product);
  }
  return predux(sum);
}

}  // namespace

const char* InstructionSet() {
  if (kPacket == 16) return "avx512";
  return kPacket == 8 ? "avx2" : "baseline";
}

[[gnu::flatten]] void Gather(const float* values, size_t stride, std::span<const uint32_t> rows,
                             Block output) {
  const int count = static_cast<int>(rows.size());
  int column = 0;
  for (; output.rows >= kPacket && column + kPacket <= count; column += kPacket) {
    for (int next = 0; next < output.rows; next += kPacket) {
      const int row = std::min(next, output.rows - kPacket);  // The last square may overlap.
      Eigen::internal::PacketBlock<Packet, kPacket> square;
      for (int i = 0; i < kPacket; ++i)
        square.packet[i] = Load(values + rows[column + i] * stride + row);
      Eigen::internal::ptranspose(square);
      for (int i = 0; i < kPacket; ++i) Store(output.row(row + i) + column, square.packet[i]);
    }
  }
  for (; column < count; ++column) {
    const float* example = values + rows[column] * stride;
    for (int row = 0; row < output.rows; ++row) output.row(row)[column] = example[row];
  }
}

void DenseForward(const float* parameters, Block input, Block output, const Finish& finish) {
  const float* biases = parameters + static_cast<ptrdiff_t>(output.rows) * input.rows;
  Multiply({parameters, input.rows, 1, input, biases, output, finish});
}

void DenseBackward(const Backward& pass, Block slopes, float* scratch) {
  const Block gradient = slopes.data == nullptr ? pass.output_gradient : slopes;
  const int inputs = pass.input.rows;
  float* bias_gradients = pass.parameter_gradients + static_cast<ptrdiff_t>(gradient.rows) * inputs;
  for (int unit = 0; unit < gradient.rows; ++unit) {
    const float* from = pass.output_gradient.row(unit);
    bias_gradients[unit] = slopes.data == nullptr
                               ? Sum(from, gradient.columns)
                               : MultiplyAndSum(from, slopes.row(unit), gradient.columns);
  }
  const Block weight_gradients{pass.parameter_gradients, gradient.rows, inputs, inputs};
  Multiply({gradient.data, gradient.stride, 1, Transpose(pass.input, scratch), nullptr,
            weight_gradients});
  if (pass.input_gradient.data != nullptr) {
    Multiply({pass.parameters, 1, inputs, gradient, nullptr, pass.input_gradient});
  }
}

}  // namespace accrete::kernels
