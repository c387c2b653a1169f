#ifndef ACCRETE_SUBNETWORKS_BACKENDS_GRID_KERNELS_H_
#define ACCRETE_SUBNETWORKS_BACKENDS_GRID_KERNELS_H_

// The kernels for images and sequences. The rows of their blocks lie position by position, each
// position with all its channels.

#include <cstdint>
#include <span>

#include "subnetworks/backends/kernels.h"

namespace accrete::kernels {

// What of a block is no padding.
struct Extent {
  int channels = 0;
  std::span<const int> lengths;  // For each column, the positions that its example has.
};

// The rows of one position.
inline Block ChannelsAt(Block block, int position, int channels) {
  return block.Rows(position * channels, channels);
}

void ZeroPadding(const Extent& extent, Block block);

// Windows along one direction. Tap t of output o reads input o * stride + t * dilation - padding,
// if there is one.
struct Axis {
  int inputs = 1;
  int outputs = 1;
  int size = 1;
  int stride = 1;
  int dilation = 1;
  int padding = 0;
};

struct Convolution {
  // A filter's weights.
  int64_t window() const { return int64_t{down.size} * across.size * channels; }
  // The floats that the backward pass works in.
  int64_t scratch() const { return (window() + 2) * static_cast<int64_t>(RoundUpToLanes(filters)); }

  Axis down;
  Axis across;
  int channels = 0;
  int filters = 0;
  Activation function = Activation::kLinear;
};

// `slopes` are as for a dense layer. Without an activation, or with a ReLU, there are none.
void ConvolutionForward(const Convolution& convolution, const float* parameters, Block input,
                        Block slopes, Block output);
// Uses up the output's gradient.
void ConvolutionBackward(const Convolution& convolution, const Backward& pass, Block slopes,
                         Block output, float* scratch);

// Its windows are as far apart as they are long, and have neither dilation nor padding.
struct Pooling {
  Axis down;
  Axis across;
  Extent input;
  bool takes_mean = false;  // Or else the maximum. Either is 0 for an empty window.
};

// `notes` has a row for each output.
void PoolForward(const Pooling& pooling, Block input, Block notes, Block output);
void PoolBackward(const Pooling& pooling, const Backward& pass, Block notes);

// Batch normalisation by channel.
struct ChannelNorm {
  // Its notes are this many floats for each channel. They start with the means and the variances.
  static constexpr int kNotes = 3 * kLanes;

  Extent extent;
  float epsilon = 0;
  bool measures = false;  // Otherwise it takes the stored moments, and has no backward pass.
  bool ends_with_relu = false;
};

void ChannelNormForward(const ChannelNorm& norm, const float* parameters, Block input, float* notes,
                        Block output);
void ChannelNormBackward(const ChannelNorm& norm, const Backward& pass, float* notes);

// The output has `channels`, and the input twice as many.
void GateForward(int channels, Block input, Block output);
void GateBackward(int channels, const Backward& pass);

}  // namespace accrete::kernels

#endif  // ACCRETE_SUBNETWORKS_BACKENDS_GRID_KERNELS_H_
