// The kernels on grids that take one pass over their values: masks, pools and gates.

#include <algorithm>
#include <limits>

#include "subnetworks/backends/activations.h"
#include "subnetworks/backends/grid_kernels.h"
#include "subnetworks/backends/packets.h"

namespace accrete::kernels {
namespace {

// The positions of one of a pool's windows.
struct Patch {
  template <typename Visit>
  void ForEachPosition(Visit visit) const {
    for (int y = top; y < bottom; ++y) {
      for (int x = left; x < right; ++x) visit(y * width + x);
    }
  }

  int top;
  int bottom;
  int left;
  int right;
  int width;  // Of the input.
};

// Visits each packet of a pool's output with its patch, its row, its channel and its column.
template <typename Visit>
void ForEachPatch(const Pooling& pooling, int columns, Visit visit) {
  const Axis down = pooling.down;
  const Axis across = pooling.across;
  const int channels = pooling.input.channels;
  int row = 0;
  for (int top = 0; top < down.inputs; top += down.size) {
    for (int left = 0; left < across.inputs; left += across.size) {
      const Patch patch{top, std::min(top + down.size, down.inputs), left,
                        std::min(left + across.size, across.inputs), across.inputs};
      for (int channel = 0; channel < channels; ++channel, ++row) {
        for (int column = 0; column < columns; column += kPacket)
          visit(patch, row, channel, column);
      }
    }
  }
}

// It notes the position of each maximum, the first of equal ones, or -1.
[[gnu::flatten]] void TakeMaxima(const Pooling& pooling, Block input, Block notes, Block output) {
  const Extent extent = pooling.input;
  ForEachPatch(pooling, input.columns, [=](const Patch& patch, int row, int channel, int column) {
    const Integers lengths = LoadIntegers(&extent.lengths[column]);
    Packet best = Splat(-std::numeric_limits<float>::infinity());
    Packet place = Splat(-1);
    patch.ForEachPosition([&](int position) {
      const Packet value = Load(input.row(position * extent.channels + channel) + column);
      const Packet counted = lengths > static_cast<uint32_t>(position) ? value : best;
      place = counted <= best ? place : Splat(static_cast<float>(position));
      best = counted <= best ? best : counted;
    });
    Store(output.row(row) + column, place < Splat(0) ? Splat(0) : best);
    Store(notes.row(row) + column, place);
  });
}

// It notes the share that each value has in its mean. Padding is zeros, so it can be added too.
[[gnu::flatten]] void TakeMeans(const Pooling& pooling, Block input, Block notes, Block output) {
  const Extent extent = pooling.input;
  ForEachPatch(pooling, input.columns, [=](const Patch& patch, int row, int channel, int column) {
    const Integers lengths = LoadIntegers(&extent.lengths[column]);
    Packet sum = Splat(0);
    Packet count = Splat(0);
    patch.ForEachPosition([&](int position) {
      sum += Load(input.row(position * extent.channels + channel) + column);
      count += lengths > static_cast<uint32_t>(position) ? Splat(1) : Splat(0);
    });
    const Packet share = Splat(1) / Eigen::internal::pmax(count, Splat(1));
    Store(output.row(row) + column, sum * share);
    Store(notes.row(row) + column, share);
  });
}

// Visits each packet of a gate's output with its row and column, and the row of the tanh's input.
template <typename Visit>
void ForEachGate(int channels, Block output, Visit visit) {
  for (int first = 0; first < output.rows; first += channels) {
    for (int row = first; row < first + channels; ++row) {
      for (int column = 0; column < output.columns; column += kPacket)
        visit(row, column, first + row);
    }
  }
}

}  // namespace

[[gnu::flatten]] void ZeroPadding(const Extent& extent, Block block) {
  const std::span<const int> lengths = extent.lengths.first(block.columns);
  for (int position = std::ranges::min(lengths); position < block.rows / extent.channels;
       ++position) {
    const Block channels = ChannelsAt(block, position, extent.channels);
    for (int channel = 0; channel < channels.rows; ++channel) {
      for (int column = 0; column < block.columns; column += kPacket) {
        float* values = channels.row(channel) + column;
        Store(values, Within(LoadIntegers(&lengths[column]), position, Load(values)));
      }
    }
  }
}

void PoolForward(const Pooling& pooling, Block input, Block notes, Block output) {
  (pooling.takes_mean ? TakeMeans : TakeMaxima)(pooling, input, notes, output);
}

[[gnu::flatten]] void PoolBackward(const Pooling& pooling, const Backward& pass, Block notes) {
  const Block from = pass.output_gradient;
  const Block to = pass.input_gradient;
  if (to.data == nullptr) return;
  const int channels = pooling.input.channels;
  const bool takes_mean = pooling.takes_mean;
  ForEachPatch(pooling, to.columns, [=](const Patch& patch, int row, int channel, int column) {
    const Packet gradient = Load(from.row(row) + column);
    const Packet note = Load(notes.row(row) + column);
    patch.ForEachPosition([&](int position) {
      const Packet if_highest = note == Splat(static_cast<float>(position)) ? gradient : Splat(0);
      Store(to.row(position * channels + channel) + column,
            takes_mean ? note * gradient : if_highest);
    });
  });
}

[[gnu::flatten]] void GateForward(int channels, Block input, Block output) {
  ForEachGate(channels, output, [=](int row, int column, int source) {
    const Packet signal = Activate<Activation::kTanh>(Load(input.row(source) + column)).first;
    const Packet gate =
        Activate<Activation::kSigmoid>(Load(input.row(source + channels) + column)).first;
    Store(output.row(row) + column, signal * gate);
  });
}

[[gnu::flatten]] void GateBackward(int channels, const Backward& pass) {
  if (pass.input_gradient.data == nullptr) return;
  ForEachGate(channels, pass.output_gradient, [=](int row, int column, int source) {
    const auto [signal, signal_slope] =
        Activate<Activation::kTanh>(Load(pass.input.row(source) + column));
    const auto [gate, gate_slope] =
        Activate<Activation::kSigmoid>(Load(pass.input.row(source + channels) + column));
    const Packet gradient = Load(pass.output_gradient.row(row) + column);
    Store(pass.input_gradient.row(source) + column, gradient * signal_slope * gate);
    Store(pass.input_gradient.row(source + channels) + column, gradient * signal * gate_slope);
  });
}

}  // namespace accrete::kernels
