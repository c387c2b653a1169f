// Convolutions as register tiles, on the values where they lie. Each pass goes position by position
// and leaves out the taps that fall beyond the ends.

#include <algorithm>
#include <array>

#include "subnetworks/backends/activations.h"
#include "subnetworks/backends/grid_kernels.h"
#include "subnetworks/backends/packets.h"

namespace accrete::kernels {
namespace {

// The taps of one window that meet a position, and those positions. Both are evenly spaced.
struct Taps {
  void Add(int tap, int position) {
    if (count == 0) {
      first = tap;
      first_position = position;
    } else if (count == 1) {
      step = tap - first;
      position_step = position - first_position;
    }
    ++count;
  }

  int count = 0;
  int first = 0;
  int step = 1;
  int first_position = 0;
  int position_step = 1;
};

// The inputs that an output reads.
Taps InputsOf(const Axis& axis, int output) {
  Taps taps;
  for (int tap = 0; tap < axis.size; ++tap) {
    const int input = output * axis.stride + tap * axis.dilation - axis.padding;
    if (input >= 0 && input < axis.inputs) taps.Add(tap, input);
  }
  return taps;
}

// The outputs that read an input.
Taps ReadersOf(const Axis& axis, int input) {
  Taps taps;
  for (int tap = axis.size; tap-- > 0;) {
    const int start = input + axis.padding - tap * axis.dilation;
    if (start >= 0 && start % axis.stride == 0 && start / axis.stride < axis.outputs)
      taps.Add(tap, start / axis.stride);
  }
  return taps;
}

// One position of a result: the sum over a window's taps of weights times rows of values.
struct Window {
  struct Loop {
    int count = 1;
    ptrdiff_t weight_step = 0;
    ptrdiff_t value_step = 0;
  };

  const float* weights = nullptr;
  ptrdiff_t weight_row_step = 0;  // From one row of the result to the next.
  const float* values = nullptr;
  Loop down;
  Loop across;
  Loop depth;
  const float* biases = nullptr;
  bool ends_with_relu = false;
  Block result;
};

// Turns `window`, whose depth is set, to these taps. `source` is `width` positions wide.
void Aim(const Convolution& convolution, const float* parameters, const Taps& down,
         const Taps& across, Block source, ptrdiff_t width, Window& window) {
  const ptrdiff_t tap = convolution.channels;
  const ptrdiff_t tap_row = tap * convolution.across.size;
  const ptrdiff_t position = window.depth.count * window.depth.value_step;
  window.weights = parameters + down.first * tap_row + across.first * tap;
  window.values = source.data + (down.first_position * width + across.first_position) * position;
  window.down = {down.count, down.step * tap_row, down.position_step * width * position};
  window.across = {across.count, across.step * tap, across.position_step * position};
  // Taps that follow each other in memory are one longer run.
  if (window.across.weight_step == window.depth.count * window.depth.weight_step &&
      window.across.value_step == position) {
    window.depth.count *= across.count;
    window.across.count = 1;
  }
}

template <int kRows, int kPackets>
using Sums = std::array<std::array<Packet, kPackets>, kRows>;

// Adds to each row of `sums` its scale times the packets at `values`.
template <int kRows, int kPackets, typename ScaleOf>
void AddScaled(const float* values, ScaleOf scale_of, Sums<kRows, kPackets>& sums) {
  std::array<Packet, kPackets> factors;
  for (ptrdiff_t p = 0; p < kPackets; ++p) factors[p] = Load(values + p * kPacket);
#pragma GCC unroll 16
  for (int r = 0; r < kRows; ++r) {
    const Packet scale = Splat(scale_of(r));
    for (int p = 0; p < kPackets; ++p) sums[r][p] = pmadd(scale, factors[p], sums[r][p]);
  }
}

template <int kRows, int kPackets>
[[gnu::flatten, gnu::noinline]] void SumTile(const Window& window, int row, int column) {
  Sums<kRows, kPackets> sums;
#pragma GCC unroll 16
  for (int r = 0; r < kRows; ++r) {
    const Packet bias = Splat(window.biases == nullptr ? 0 : window.biases[row + r]);
    for (Packet& sum : sums[r]) sum = bias;
  }
  const ptrdiff_t row_step = window.weight_row_step;
  for (int y = 0; y < window.down.count; ++y) {
    for (int x = 0; x < window.across.count; ++x) {
      const float* weights = window.weights + row * row_step + y * window.down.weight_step +
                             x * window.across.weight_step;
      const float* values =
          window.values + column + y * window.down.value_step + x * window.across.value_step;
      for (int k = 0; k < window.depth.count; ++k) {
        AddScaled<kRows, kPackets>(
            values, [&](int r) { return weights[r * row_step]; }, sums);
        weights += window.depth.weight_step;
        values += window.depth.value_step;
      }
    }
  }
  const Block result = window.result;
  const bool ends_with_relu = window.ends_with_relu;
#pragma GCC unroll 16
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
    for (ptrdiff_t p = 0; p < kPackets; ++p) {
      Store(result.row(row + r) + column + p * kPacket,
            ends_with_relu ? Relu(sums[r][p]) : sums[r][p]);
    }
  }
}

template <int kPackets>
void SumPanel(const Window& window, int column) {
  const int rows = window.result.rows;
  int row = 0;
  // Two tiles of four rows are quicker than one of six and one of two.
  for (; row + kTileRows <= rows && rows - row != 8; row += kTileRows)
    SumTile<kTileRows, kPackets>(window, row, column);
  for (; row + 4 <= rows; row += 4) SumTile<4, kPackets>(window, row, column);
  for (; row + 2 <= rows; row += 2) SumTile<2, kPackets>(window, row, column);
  if (row < rows) SumTile<1, kPackets>(window, row, column);
}

void SumWindow(const Window& window) {
  ForEachPanel(window.result.columns,
               [&](auto packets, int column) { SumPanel<packets()>(window, column); });
}

void PassGradientBack(const Convolution& convolution, const Backward& pass) {
  const Block gradient = pass.output_gradient;
  for (int y = 0, position = 0; y < convolution.down.inputs; ++y) {
    const Taps down = ReadersOf(convolution.down, y);
    for (int x = 0; x < convolution.across.inputs; ++x, ++position) {
      Window window{.weight_row_step = 1,
                    .depth = {convolution.filters, convolution.window(), gradient.stride},
                    .result = ChannelsAt(pass.input_gradient, position, convolution.channels)};
      Aim(convolution, pass.parameters, down, ReadersOf(convolution.across, x), gradient,
          convolution.across.outputs, window);
      SumWindow(window);
    }
  }
}

// The gradients of the parameters while they are summed. Their tiles run along the filters, so that
// none has to add up the lanes of a packet.
struct Totals {
  // A row for each weight of a window, one for the biases, and one that is thrown away.
  float* row(int64_t index) const { return data + index * stride; }

  float* data;
  ptrdiff_t stride;
  int64_t window;
};

// Adds up one position's products of inputs and gradients, for some filters and some examples.
template <int kPackets>
class GradientPanel {
 public:
  static constexpr int kMostExamples = 64;

  // Takes the examples of `gradient`, and its rows from `filter` on.
  [[gnu::flatten]] GradientPanel(Block gradient, int filter, const Totals& totals)
      : examples_(gradient.columns), spare_(totals.row(totals.window + 1)) {
    for (ptrdiff_t p = 0; p < kPackets; ++p) {
      const int first = filter + static_cast<int>(p) * kPacket;
      Packet sum = Splat(0);
      for (int column = 0; column < examples_; column += kPacket) {
        Eigen::internal::PacketBlock<Packet, kPacket> square;
        for (int i = 0; i < kPacket; ++i)
          square.packet[i] = Load(gradient.row(std::min(first + i, gradient.rows - 1)) + column);
        Eigen::internal::ptranspose(square);
        for (int i = 0; i < kPacket; ++i) {
          Store(turned_[column + i].data() + p * kPacket, square.packet[i]);
          sum += square.packet[i];
        }
      }
      float* biases = totals.row(totals.window) + first;
      Store(biases, Load(biases) + sum);
    }
  }

  // `total` gets the products with one row of the input, by the next Flush at the latest.
  void Add(const float* input, float* total) {
    inputs_[waiting_] = input;
    totals_[waiting_] = total;
    if (++waiting_ == kRows) Flush();
  }

  [[gnu::flatten, gnu::noinline]] void Flush() {
    if (waiting_ == 0) return;
    for (; waiting_ < kRows; ++waiting_) {
      inputs_[waiting_] = inputs_[0];
      totals_[waiting_] = spare_;
    }
    waiting_ = 0;
    Sums<kRows, kPackets> sums;
#pragma GCC unroll 16
    for (int r = 0; r < kRows; ++r) {
      for (Packet& sum : sums[r]) sum = Splat(0);
    }
    for (int k = 0; k < examples_; ++k) {
      AddScaled<kRows, kPackets>(
          turned_[k].data(), [&](int r) { return inputs_[r][k]; }, sums);
    }
#pragma GCC unroll 16
    for (int r = 0; r < kRows; ++r) {
      float* total = totals_[r];
#pragma GCC unroll 4
      for (ptrdiff_t p = 0; p < kPackets; ++p)
        Store(total + p * kPacket, Load(total + p * kPacket) + sums[r][p]);
    }
  }

 private:
  // Nine, where the registers hold them, are a whole window of 3 x 3 on one channel.
  static constexpr int kRows = kPackets < kTilePackets ? 9 : kTileRows;

  alignas(Packet) std::array<std::array<float, size_t{kPackets} * kPacket>, kMostExamples> turned_;
  int examples_;
  float* spare_;
  int waiting_ = 0;
  std::array<const float*, kRows> inputs_;
  std::array<float*, kRows> totals_;
};

template <int kPackets>
void AddPanelToTotals(const Convolution& convolution, const Taps& down, const Taps& across,
                      Block input, Block gradient, int filter, const Totals& totals) {
  GradientPanel<kPackets> panel(gradient, filter, totals);
  for (int y = 0; y < down.count; ++y) {
    for (int x = 0; x < across.count; ++x) {
      const int64_t tap = int64_t{down.first + y} * convolution.across.size + across.first + x;
      const int position =
          (down.first_position + y * down.position_step) * convolution.across.inputs +
          across.first_position + x * across.position_step;
      const Block channels = ChannelsAt(input, position, convolution.channels);
      for (int channel = 0; channel < channels.rows; ++channel)
        panel.Add(channels.row(channel), totals.row(tap * channels.rows + channel) + filter);
    }
  }
  panel.Flush();
}

// `gradient` is that of the output with these taps.
void AddToTotals(const Convolution& convolution, const Taps& down, const Taps& across, Block input,
                 Block gradient, const Totals& totals) {
  constexpr int kExamples = GradientPanel<1>::kMostExamples;
  for (int column = 0; column < gradient.columns; column += kExamples) {
    const int count = std::min(kExamples, gradient.columns - column);
    ForEachPanel(convolution.filters, [&](auto packets, int filter) {
      AddPanelToTotals<packets()>(convolution, down, across, input.Columns(column, count),
                                  gradient.Columns(column, count), filter, totals);
    });
  }
}

}  // namespace

void ConvolutionForward(const Convolution& convolution, const float* parameters, Block input,
                        Block slopes, Block output) {
  const int filters = convolution.filters;
  const bool is_relu = convolution.function == Activation::kRelu;
  const Finish finish{.function = convolution.function, .slopes = slopes};
  const Finisher finisher = is_relu ? nullptr : FinisherFor(finish);
  for (int y = 0, position = 0; y < convolution.down.outputs; ++y) {
    const Taps down = InputsOf(convolution.down, y);
    for (int x = 0; x < convolution.across.outputs; ++x, ++position) {
      Window window{.weight_row_step = convolution.window(),
                    .depth = {convolution.channels, 1, input.stride},
                    .biases = parameters + filters * convolution.window(),
                    .ends_with_relu = is_relu,
                    .result = ChannelsAt(output, position, filters)};
      Aim(convolution, parameters, down, InputsOf(convolution.across, x), input,
          convolution.across.inputs, window);
      SumWindow(window);
      if (finisher != nullptr)
        finisher(finish, output, {position * filters, filters, 0, output.columns});
    }
  }
}

void ConvolutionBackward(const Convolution& convolution, const Backward& pass, Block slopes,
                         Block output, float* scratch) {
  const int filters = convolution.filters;
  const Totals totals{scratch, static_cast<ptrdiff_t>(RoundUpToLanes(filters)),
                      convolution.window()};
  std::fill_n(scratch, convolution.scratch(), 0.0F);
  for (int y = 0, position = 0; y < convolution.down.outputs; ++y) {
    const Taps down = InputsOf(convolution.down, y);
    for (int x = 0; x < convolution.across.outputs; ++x, ++position) {
      const Block gradient = ChannelsAt(pass.output_gradient, position, filters);
      const Backward in_place{.output_gradient = gradient, .input_gradient = gradient};
      if (convolution.function == Activation::kRelu) {
        ReluBackward(in_place, ChannelsAt(output, position, filters));
      } else if (convolution.function != Activation::kLinear) {
        ActivationBackward(in_place, ChannelsAt(slopes, position, filters));
      }
      AddToTotals(convolution, down, InputsOf(convolution.across, x), pass.input, gradient, totals);
    }
  }
  float* gradients = pass.parameter_gradients;
  for (int filter = 0; filter < filters; ++filter) {
    for (int64_t weight = 0; weight < totals.window; ++weight)
      *gradients++ = totals.row(weight)[filter];
  }
  std::copy_n(totals.row(totals.window), filters, gradients);
  if (pass.input_gradient.data != nullptr) PassGradientBack(convolution, pass);
}

}  // namespace accrete::kernels
