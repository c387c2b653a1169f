// Batch normalisation by channel. A grid's values do not fit in the nearer caches, so each
// direction passes over them twice, in the order in which they lie, and keeps nothing of their
// size.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "subnetworks/backends/activations.h"
#include "subnetworks/backends/grid_kernels.h"
#include "subnetworks/backends/packets.h"

namespace accrete::kernels {
namespace {

// The runs of the notes, each by channel.
struct Notes {
  Notes(float* data, ptrdiff_t channels)
      : means(data),
        variances(means + channels),
        factors(variances + channels),
        mean_gradients(factors + channels),
        leanings(mean_gradients + channels),
        sums(data + channels * kLanes) {}

  float* SumsOf(ptrdiff_t channel) const { return sums + 2 * channel * kPacket; }
  float Total(int channel, ptrdiff_t which) const {
    return predux(Load(SumsOf(channel) + which * kPacket));
  }

  float* means;
  float* variances;
  float* factors;  // Of a value's offset from its mean.
  float* mean_gradients;
  float* leanings;  // How the gradient grows with that offset.
  float* sums;      // Two packets for each channel.
};

// One row of a block.
struct Line {
  int row;
  int position;
  int channel;
};

template <typename Visit>
void ForEachLine(int rows, int channels, Visit visit) {
  for (int row = 0, position = 0; row < rows; ++position) {
    for (int channel = 0; channel < channels; ++channel) visit(Line{row++, position, channel});
  }
}

// The values that a channel has in the batch, or 1 if it has none.
float CountValues(const Extent& extent) {
  const int64_t count = std::reduce(extent.lengths.begin(), extent.lengths.end(), int64_t{0});
  return static_cast<float>(std::max<int64_t>(count, 1));
}

// Sums a term of each value, and its product with the value's offset from `notes.means`.
template <typename Term>
void SumByChannel(const Extent extent, const Block input, const Notes notes, Term term) {
  std::fill(notes.sums, notes.SumsOf(extent.channels), 0.0F);
  ForEachLine(input.rows, extent.channels, [&](Line line) {
    const Packet mean = Splat(notes.means[line.channel]);
    Packet sum = Splat(0);
    Packet products = Splat(0);
    for (int column = 0; column < input.columns; column += kPacket) {
      const Packet offset = Load(input.row(line.row) + column) - mean;
      const Packet value =
          Within(LoadIntegers(&extent.lengths[column]), line.position, term(line, column, offset));
      sum += value;
      products = pmadd(value, offset, products);
    }
    float* sums = notes.SumsOf(line.channel);
    Store(sums, Load(sums) + sum);
    Store(sums + kPacket, Load(sums + kPacket) + products);
  });
}

void Measure(const Extent& extent, Block input, const Notes& notes) {
  // Offsets from one of the values keep the variance exact, however far from 0 they all are.
  const auto longest = std::ranges::max_element(extent.lengths) - extent.lengths.begin();
  for (int channel = 0; channel < extent.channels; ++channel)
    notes.means[channel] = input.row(channel)[longest];
  SumByChannel(extent, input, notes, [](Line, int, Packet offset) { return offset; });
  const float count = CountValues(extent);
  for (int channel = 0; channel < extent.channels; ++channel) {
    const float shift = notes.Total(channel, 0) / count;
    notes.means[channel] += shift;
    notes.variances[channel] = std::max(notes.Total(channel, 1) / count - shift * shift, 0.0F);
  }
}

}  // namespace

[[gnu::flatten]] void ChannelNormForward(const ChannelNorm& norm, const float* parameters,
                                         Block input, float* notes, Block output) {
  const Extent extent = norm.extent;
  const ptrdiff_t channels = extent.channels;
  const Notes own(notes, channels);
  if (norm.measures) {
    Measure(extent, input, own);
  } else {
    std::copy_n(parameters + 2 * channels, 2 * channels, notes);
  }
  for (int channel = 0; channel < channels; ++channel)
    own.factors[channel] = parameters[channel] / std::sqrt(own.variances[channel] + norm.epsilon);

  const bool ends_with_relu = norm.ends_with_relu;
  ForEachLine(input.rows, extent.channels, [&](Line line) {
    const Packet mean = Splat(own.means[line.channel]);
    const Packet factor = Splat(own.factors[line.channel]);
    const Packet shift = Splat(parameters[channels + line.channel]);
    for (int column = 0; column < input.columns; column += kPacket) {
      const Packet value = pmadd(Load(input.row(line.row) + column) - mean, factor, shift);
      Store(output.row(line.row) + column,
            Within(LoadIntegers(&extent.lengths[column]), line.position,
                   ends_with_relu ? Relu(value) : value));
    }
  });
}

[[gnu::flatten]] void ChannelNormBackward(const ChannelNorm& norm, const Backward& pass,
                                          float* notes) {
  const Extent extent = norm.extent;
  const int channels = extent.channels;
  const Notes own(notes, channels);
  const Block input = pass.input;
  // Before the ReLU, whose input is quicker to compute again than to read.
  const auto gradient_at = [own, from = pass.output_gradient, shifts = pass.parameters + channels,
                            ends_with_relu = norm.ends_with_relu](Line line, int column,
                                                                  Packet offset) {
    const Packet gradient = Load(from.row(line.row) + column);
    if (!ends_with_relu) return gradient;
    const Packet value =
        pmadd(offset, Splat(own.factors[line.channel]), Splat(shifts[line.channel]));
    return value > Splat(0) ? gradient : Splat(0);
  };

  SumByChannel(extent, input, own, gradient_at);
  const float count = CountValues(extent);
  for (int channel = 0; channel < channels; ++channel) {
    const float variance = own.variances[channel] + norm.epsilon;
    pass.parameter_gradients[channel] = own.Total(channel, 1) / std::sqrt(variance);
    pass.parameter_gradients[channels + channel] = own.Total(channel, 0);
    own.mean_gradients[channel] = own.Total(channel, 0) / count;
    own.leanings[channel] = own.Total(channel, 1) / (count * variance);
  }

  const Block to = pass.input_gradient;
  if (to.data == nullptr) return;
  ForEachLine(input.rows, channels, [&](Line line) {
    const Packet mean = Splat(own.means[line.channel]);
    const Packet factor = Splat(own.factors[line.channel]);
    const Packet mean_gradient = Splat(own.mean_gradients[line.channel]);
    const Packet leaning = Splat(own.leanings[line.channel]);
    for (int column = 0; column < input.columns; column += kPacket) {
      const Packet offset = Load(input.row(line.row) + column) - mean;
      const Packet own_part = gradient_at(line, column, offset) - mean_gradient - leaning * offset;
      Store(to.row(line.row) + column,
            Within(LoadIntegers(&extent.lengths[column]), line.position, factor * own_part));
    }
  });
}

}  // namespace accrete::kernels
