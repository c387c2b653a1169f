#include "subnetworks/net/grid_layers.h"

#include <algorithm>

#include "base/status.h"
#include "subnetworks/backends/grid_kernels.h"
#include "table/tensor.h"

namespace accrete {
namespace {

using kernels::Axis;
using kernels::Block;

// With these, no product of a convolution's sizes overflows.
constexpr int kMostFilters = 1 << 16;
constexpr int kLargestWindow = 1 << 10;

int DivideUp(int count, int by) { return (count + by - 1) / by; }

bool IsWithin(int value, int64_t most) { return value >= 1 && value <= most; }

// From a window's first tap to its last.
int64_t Span(const v1::ConvolutionLayer& options) {
  return int64_t{options.dilation()} * (options.size() - 1) + 1;
}

v1::Grid Resized(v1::Grid grid, int height, int width, int channels) {
  grid.set_height(height);
  grid.set_width(width);
  grid.set_channels(channels);
  return grid;
}

absl::Status CheckHasPositions(const v1::Grid& input) {
  if (!IsPlain(input)) return absl::OkStatus();
  return BadInput("it needs an image or a sequence, but its input is ", Describe(input),
                  "; have it read an input layer of one such column, or a layer that keeps more "
                  "than one position of that");
}

class Convolution : public Layer {
 public:
  Convolution(const v1::ConvolutionLayer& options, const v1::Grid& input)
      : options_(options),
        shape_{input.is_sequence() ? Axis() : AxisOver(input.height()), AxisOver(input.width()),
               input.channels(), options.filters(),
               static_cast<kernels::Activation>(options.activation())},
        grid_(Resized(input, shape_.down.outputs, shape_.across.outputs, options.filters())) {}

  Sizes sizes() const override {
    const int64_t width = SizeOf(grid_);
    return {.width = width,
            .parameters = shape_.filters * (shape_.window() + 1),
            .decayed_parameters = shape_.filters * shape_.window(),
            .note_rows = HasSlopes() ? width : 0,
            .multiplications = width * (shape_.window() + 1)};
  }
  v1::Grid grid() const override { return grid_; }

  int LengthAfter(int length) const override {
    if (options_.padding() == v1::ConvolutionLayer::VALID)
      length = std::max(length - static_cast<int>(Span(options_)) + 1, 0);
    return DivideUp(length, options_.stride());
  }
  int64_t CountScratch(int /*columns*/) const override { return shape_.scratch(); }

  void Initialize(std::span<float> parameters, Random& random) const override {
    InitializeProduct(options_.initializer(), shape_.window(),
                      shape_.window() / shape_.channels * shape_.filters, parameters, random);
  }

  void Forward(const Ports& ports) const override {
    kernels::ConvolutionForward(ShapeFor(ports), ports.parameters.data(), ports.inputs[0],
                                HasSlopes() && ports.noise ? ports.notes : Block(), ports.output);
  }
  void Backward(const Ports& ports) const override {
    kernels::ConvolutionBackward(ShapeFor(ports), BackwardPass(ports), ports.notes, ports.output,
                                 ports.scratch);
  }

  bool AbsorbRelu() override {
    if (HasSlopes()) return false;
    shape_.function = kernels::Activation::kRelu;
    return true;
  }

 private:
  // The padding before the start never depends on the size, which for a sequence is the padded one.
  Axis AxisOver(int inputs) const {
    const int reach = static_cast<int>(Span(options_)) - 1;
    Axis axis{inputs, Convolution::LengthAfter(inputs), options_.size(), options_.stride(),
              options_.dilation()};
    if (options_.padding() == v1::ConvolutionLayer::SAME) axis.padding = reach / 2;
    if (options_.padding() == v1::ConvolutionLayer::CAUSAL) axis.padding = reach;
    return axis;
  }

  // It leaves out the steps that no sequence of the batch has.
  kernels::Convolution ShapeFor(const Ports& ports) const {
    kernels::Convolution shape = shape_;
    if (grid_.is_sequence()) {
      shape.across.inputs = std::ranges::max(ports.input_lengths);
      shape.across.outputs = LengthAfter(shape.across.inputs);
    }
    return shape;
  }

  bool HasSlopes() const {
    return shape_.function != kernels::Activation::kLinear &&
           shape_.function != kernels::Activation::kRelu;
  }

  v1::ConvolutionLayer options_;
  kernels::Convolution shape_;
  v1::Grid grid_;
};

class Pool : public Layer {
 public:
  Pool(const v1::PoolLayer& options, const v1::Grid& input)
      : shape_{AxisOver(input.height(), options.size()),
               AxisOver(input.width(), options.size()),
               {.channels = input.channels()},
               options.kind() == v1::PoolLayer::MEAN},
        grid_(options.size() == 0
                  ? PlainGrid(input.channels())
                  : Resized(input, shape_.down.outputs, shape_.across.outputs, input.channels())) {}

  Sizes sizes() const override { return {.width = SizeOf(grid_), .note_rows = SizeOf(grid_)}; }
  v1::Grid grid() const override { return grid_; }
  int LengthAfter(int length) const override { return DivideUp(length, shape_.across.size); }

  void Forward(const Ports& ports) const override {
    kernels::Pooling shape = shape_;
    shape.input.lengths = ports.input_lengths;
    kernels::PoolForward(shape, ports.inputs[0], ports.notes, ports.output);
  }
  void Backward(const Ports& ports) const override {
    kernels::PoolBackward(shape_, BackwardPass(ports), ports.notes);
  }

 private:
  static Axis AxisOver(int inputs, int size) {
    if (size == 0) size = inputs;
    return {inputs, DivideUp(inputs, size), size, size};
  }

  kernels::Pooling shape_;
  v1::Grid grid_;
};

class Gate : public Layer {
 public:
  explicit Gate(const v1::Grid& input)
      : grid_(Resized(input, input.height(), input.width(), input.channels() / 2)) {}

  Sizes sizes() const override {
    return {.width = SizeOf(grid_), .multiplications = SizeOf(grid_)};
  }
  v1::Grid grid() const override { return grid_; }

  void Forward(const Ports& ports) const override {
    kernels::GateForward(grid_.channels(), ports.inputs[0], ports.output);
  }
  void Backward(const Ports& ports) const override {
    kernels::GateBackward(grid_.channels(), BackwardPass(ports));
  }

 private:
  v1::Grid grid_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Layer>> MakeConvolution(const v1::ConvolutionLayer& options,
                                                       const v1::Grid& input) {
  RETURN_IF_ERROR(CheckHasPositions(input));
  if (!IsWithin(options.filters(), kMostFilters) || !IsWithin(options.size(), kLargestWindow) ||
      !IsWithin(options.stride(), Layer::kMostValues) ||
      !IsWithin(options.dilation(), Layer::kMostValues) || Span(options) > Layer::kMostValues ||
      !v1::ConvolutionLayer::Padding_IsValid(options.padding()) ||
      !v1::DenseLayer::Activation_IsValid(options.activation())) {
    return BadInput("its filters, size, stride, dilation, padding or activation are out of range");
  }
  if (options.padding() == v1::ConvolutionLayer::CAUSAL && !input.is_sequence()) {
    return BadInput("causal padding needs a sequence, but its input is ", Describe(input),
                    "; use same or valid padding");
  }
  const int shortest_side =
      input.is_sequence() ? input.width() : std::min(input.height(), input.width());
  if (options.padding() == v1::ConvolutionLayer::VALID && Span(options) > shortest_side) {
    return BadInput("its window spans ", Span(options), " positions and does not fit its input, ",
                    Describe(input), "; use a smaller window, or same padding");
  }
  auto made = std::make_unique<Convolution>(options, input);
  RETURN_IF_ERROR(CheckWidth(SizeOf(made->grid())));
  const int64_t taps = int64_t{options.size()} * (input.is_sequence() ? 1 : options.size());
  if (taps * input.channels() > Layer::kMostValues) {
    return BadInput("its window holds over ", Layer::kMostValues,
                    " values; make it smaller, or give it fewer channels");
  }
  return made;
}

absl::StatusOr<std::unique_ptr<Layer>> MakePool(const v1::PoolLayer& options,
                                                const v1::Grid& input) {
  RETURN_IF_ERROR(CheckHasPositions(input));
  if (options.size() < 0 || options.size() > Layer::kMostValues ||
      !v1::PoolLayer::Kind_IsValid(options.kind())) {
    return BadInput("its size or kind is out of range");
  }
  return std::make_unique<Pool>(options, input);
}

absl::StatusOr<std::unique_ptr<Layer>> MakeGate(const v1::Grid& input) {
  if (input.channels() % 2 != 0)
    return BadInput("a gate needs an even number of channels, but its input is ", Describe(input));
  return std::make_unique<Gate>(input);
}

}  // namespace accrete
