#include "subnetworks/net/layers.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/status.h"
#include "base/text.h"
#include "subnetworks/net/grid_layers.h"
#include "subnetworks/net/norm_layers.h"
#include "table/tensor.h"

namespace accrete {
namespace {

using kernels::Block;

// Small enough that no product of two or three sizes overflows.
constexpr int kLargestSize = 1 << 20;

void Copy(Block from, Block to) {
  if (to.data != nullptr && to.data != from.data) std::ranges::copy(from.values(), to.data);
}

void FillUniform(std::span<float> values, double bound, Random& random) {
  for (float& value : values) value = static_cast<float>(random.Uniform(-bound, bound));
}

// A layer whose output is a grid that it is told.
class Shaped : public Layer {
 public:
  explicit Shaped(v1::Grid grid) : grid_(std::move(grid)) {}

  Sizes sizes() const override { return {.width = SizeOf(grid_)}; }
  v1::Grid grid() const override { return grid_; }

 private:
  v1::Grid grid_;
};

// The plan writes features straight into this layer's output.
class Input : public Shaped {
 public:
  using Shaped::Shaped;
  void Forward(const Ports& /*ports*/) const override {}
  void Backward(const Ports& /*ports*/) const override {}
};

class Identity : public Shaped {
 public:
  using Shaped::Shaped;
  void Forward(const Ports& ports) const override { Copy(ports.inputs[0], ports.output); }
  void Backward(const Ports& ports) const override {
    Copy(ports.output_gradient, ports.input_gradients[0]);
  }
  bool is_identity() const override { return true; }
};

class Dense : public Layer {
 public:
  Dense(const v1::DenseLayer& options, int inputs)
      : initializer_(options.initializer()),
        activation_(static_cast<kernels::Activation>(options.activation())),
        dropout_(static_cast<float>(options.dropout())),
        l1_(static_cast<float>(options.l1())),
        l2_(static_cast<float>(options.l2())),
        units_(options.units()),
        inputs_(inputs) {
    static_assert(v1::DenseLayer::Activation_MAX ==
                  static_cast<int>(kernels::Activation::kSigmoid));
  }

  Sizes sizes() const override {
    return {units_, units_ * (inputs_ + 1), units_ * inputs_, HasSlopes() ? units_ : 0};
  }

  int64_t CountScratch(int columns) const override {
    return columns * static_cast<int64_t>(kernels::RoundUpToLanes(inputs_) + kernels::kLanes);
  }

  void Initialize(std::span<float> parameters, Random& random) const override {
    InitializeProduct(initializer_, inputs_, units_, parameters, random);
  }

  void Forward(const Ports& ports) const override {
    kernels::Finish finish{activation_};
    if (ports.noise) finish = {activation_, dropout_, *ports.noise, Slopes(ports)};
    kernels::DenseForward(ports.parameters.data(), ports.inputs[0], ports.output, finish);
  }
  void Backward(const Ports& ports) const override {
    kernels::DenseBackward(BackwardPass(ports), Slopes(ports), ports.scratch);
    for (int64_t i = 0; (l1_ > 0 || l2_ > 0) && i < units_ * inputs_; ++i) {
      const float weight = ports.parameters[i];
      ports.gradients[i] += (weight == 0 ? 0 : std::copysign(l1_, weight)) + 2 * l2_ * weight;
    }
  }

 private:
  bool HasSlopes() const { return activation_ != kernels::Activation::kLinear || dropout_ > 0; }
  Block Slopes(const Ports& ports) const { return HasSlopes() ? ports.notes : Block(); }

  v1::DenseLayer::Initializer initializer_;
  kernels::Activation activation_;
  float dropout_;
  float l1_;
  float l2_;
  int64_t units_;
  int64_t inputs_;
};

class Relu : public Shaped {
 public:
  using Shaped::Shaped;
  void Forward(const Ports& ports) const override {
    kernels::ReluForward(ports.inputs[0], ports.output);
  }
  void Backward(const Ports& ports) const override {
    kernels::ReluBackward(BackwardPass(ports), ports.output);
  }
  bool is_relu() const override { return true; }
};

class Activation : public Shaped {
 public:
  Activation(const v1::ActivationLayer& options, const v1::Grid& grid)
      : Shaped(grid),
        function_(static_cast<kernels::Activation>(options.function())),
        dropout_(static_cast<float>(options.dropout())) {}

  Sizes sizes() const override { return {.width = SizeOf(grid()), .note_rows = SizeOf(grid())}; }
  void Forward(const Ports& ports) const override {
    kernels::Finish finish{function_};
    if (ports.noise) finish = {function_, dropout_, *ports.noise, ports.notes};
    kernels::ActivationForward(ports.inputs[0], ports.output, finish);
  }
  void Backward(const Ports& ports) const override {
    kernels::ActivationBackward(BackwardPass(ports), ports.notes);
  }

 private:
  kernels::Activation function_;
  float dropout_;
};

class Scale : public Layer {
 public:
  Scale(const v1::ScaleLayer& options, int width) : haste_(options.haste()), width_(width) {}

  Sizes sizes() const override { return {.width = width_, .parameters = width_, .haste = haste_}; }
  void Initialize(std::span<float> parameters, Random& /*random*/) const override {
    std::ranges::fill(parameters, 1.0F);
  }
  void Forward(const Ports& ports) const override {
    kernels::ScaleForward(ports.parameters.data(), ports.inputs[0], ports.output);
  }
  void Backward(const Ports& ports) const override { kernels::ScaleBackward(BackwardPass(ports)); }

 private:
  double haste_;
  int width_;
};

class Periodic : public Layer {
 public:
  Periodic(const v1::PeriodicLayer& options, int inputs)
      : waves_(options.frequencies()),
        width_(options.width()),
        sigma_(options.sigma()),
        inputs_(inputs) {}

  Sizes sizes() const override {
    return {.width = inputs_ * width_,
            .parameters = inputs_ * PerInput(),
            .note_rows = inputs_ * waves_};
  }

  void Initialize(std::span<float> parameters, Random& random) const override {
    const int64_t mixing = width_ * (waves_ + 1);
    for (int input = 0; input < inputs_; ++input) {
      const std::span<float> own = parameters.subspan(input * PerInput(), PerInput());
      FillUniform(own.first(mixing), 1 / std::sqrt(waves_), random);
      for (float& frequency : own.subspan(mixing, waves_))
        frequency = static_cast<float>(sigma_ * random.Normal());
      FillUniform(own.last(waves_), 0.5, random);
    }
  }

  void Forward(const Ports& ports) const override {
    kernels::PeriodicForward(ports.parameters.data(), ports.inputs[0], ports.notes, ports.output);
  }
  void Backward(const Ports& ports) const override {
    kernels::PeriodicBackward(BackwardPass(ports), ports.notes);
  }

 private:
  int64_t PerInput() const { return width_ * (waves_ + 1) + 2 * waves_; }

  int64_t waves_;
  int64_t width_;
  double sigma_;
  int64_t inputs_;
};

class Embedding : public Layer {
 public:
  explicit Embedding(const v1::EmbeddingLayer& options) : width_(options.width()) {
    for (const int size : options.sizes()) starts_.push_back(starts_.back() + size);
  }

  Sizes sizes() const override {
    const int64_t parameters = starts_.back() * width_;
    return {(std::ssize(starts_) - 1) * width_, parameters, parameters};
  }

  void Initialize(std::span<float> parameters, Random& random) const override {
    FillUniform(parameters, 0.1, random);
  }

  void Forward(const Ports& ports) const override {
    ForEachValue(ports.inputs[0], ports.output,
                 [&](float& value, int64_t parameter) { value = ports.parameters[parameter]; });
  }

  // Codes are not continuous, so their own gradient stays zero.
  void Backward(const Ports& ports) const override {
    std::ranges::fill(ports.gradients, 0.0F);
    ForEachValue(ports.inputs[0], ports.output_gradient,
                 [&](float value, int64_t parameter) { ports.gradients[parameter] += value; });
  }

 private:
  // Pairs each value of `block` with the place of the parameter that it is a copy of.
  template <typename Visit>
  void ForEachValue(Block codes, Block block, Visit visit) const {
    for (int input = 0; input < codes.rows; ++input) {
      const auto size = static_cast<float>(starts_[input + 1] - starts_[input]);
      for (int column = 0; column < codes.columns; ++column) {
        const float code = codes.row(input)[column];
        const int64_t entry =
            starts_[input] + (code >= 0 && code < size ? static_cast<int64_t>(code) : 0);
        for (int k = 0; k < width_; ++k)
          visit(block.row(input * width_ + k)[column], entry * width_ + k);
      }
    }
  }

  int width_;
  std::vector<int64_t> starts_ = {0};  // Each table's first entry, and then their total.
};

class Concat : public Layer {
 public:
  explicit Concat(int64_t width) : width_(width) {}

  Sizes sizes() const override { return {.width = width_}; }

  void Forward(const Ports& ports) const override {
    int row = 0;
    for (const Block& input : ports.inputs) {
      Copy(input, ports.output.Rows(row, input.rows));
      row += input.rows;
    }
  }

  void Backward(const Ports& ports) const override {
    int row = 0;
    for (size_t i = 0; i < ports.inputs.size(); ++i) {
      Copy(ports.output_gradient.Rows(row, ports.inputs[i].rows), ports.input_gradients[i]);
      row += ports.inputs[i].rows;
    }
  }

 private:
  int64_t width_;
};

class Add : public Shaped {
 public:
  using Shaped::Shaped;

  void Forward(const Ports& ports) const override {
    Copy(ports.inputs[0], ports.output);
    for (size_t i = 1; i < ports.inputs.size(); ++i) kernels::AddTo(ports.inputs[i], ports.output);
  }

  void Backward(const Ports& ports) const override {
    for (const Block& gradient : ports.input_gradients) Copy(ports.output_gradient, gradient);
  }
};

bool IsSize(int value) { return value > 0 && value <= kLargestSize; }

bool IsFinish(int activation, double dropout) {
  return v1::DenseLayer::Activation_IsValid(activation) && dropout >= 0 && dropout <= 0.999;
}

// Null if the options or the inputs are wrong.
std::unique_ptr<Layer> MakeUnary(const v1::Layer& layer, const v1::Grid& input) {
  const auto width = static_cast<int>(SizeOf(input));
  const v1::DenseLayer& dense = layer.dense();
  if (IsSize(dense.units()) && IsFinish(dense.activation(), dense.dropout()))
    return std::make_unique<Dense>(dense, width);
  const v1::ActivationLayer& activation = layer.activation();
  if (activation.function() == v1::DenseLayer::RELU && activation.dropout() == 0)
    return std::make_unique<Relu>(input);
  if (layer.has_activation() && IsFinish(activation.function(), activation.dropout()))
    return std::make_unique<Activation>(activation, input);
  if (layer.has_flatten()) return MakeIdentity(PlainGrid(width));
  if (layer.has_scale()) return std::make_unique<Scale>(layer.scale(), width);
  if (layer.has_periodic() && IsSize(width) && IsSize(layer.periodic().frequencies()) &&
      IsSize(layer.periodic().width())) {
    return std::make_unique<Periodic>(layer.periodic(), width);
  }
  const v1::EmbeddingLayer& embedding = layer.embedding();
  if (embedding.sizes_size() == width && IsSize(width) && IsSize(embedding.width()) &&
      std::ranges::all_of(embedding.sizes(), IsSize)) {
    return std::make_unique<Embedding>(embedding);
  }
  return MakeNormLayer(layer, input);
}

absl::StatusOr<std::unique_ptr<Layer>> MakeInput(const v1::InputLayer& options) {
  const v1::Grid grid = options.has_grid() ? options.grid() : PlainGrid(options.width());
  const auto is_side = [](int size) { return size > 0 && size <= Layer::kMostValues; };
  if (!is_side(grid.height()) || !is_side(grid.width()) || !is_side(grid.channels()))
    return nullptr;
  RETURN_IF_ERROR(CheckWidth(int64_t{grid.height()} * grid.width()));
  if (options.width() != SizeOf(grid) + (grid.is_sequence() ? 1 : 0) ||
      (grid.is_sequence() && grid.height() != 1)) {
    return BadInput("its grid does not match its ", Count(std::max(options.width(), 0), "feature"));
  }
  return std::make_unique<Input>(grid);
}

absl::StatusOr<std::unique_ptr<Layer>> MakeAdd(std::span<const v1::Grid> inputs) {
  const v1::Grid& first = inputs[0];
  for (const v1::Grid& other : inputs) {
    if (other.height() == first.height() && other.width() == first.width() &&
        other.channels() == first.channels() && other.is_sequence() == first.is_sequence()) {
      continue;
    }
    if (IsPlain(first) && IsPlain(other)) return nullptr;
    return BadInput("it adds inputs of one shape, but has ", Describe(first), " and ",
                    Describe(other));
  }
  return std::make_unique<Add>(first);
}

// Null if the options or the inputs are wrong, and there is no more to say.
absl::StatusOr<std::unique_ptr<Layer>> MakeAny(const v1::Layer& layer,
                                               std::span<const v1::Grid> inputs) {
  if (inputs.empty()) return MakeInput(layer.input());
  if (layer.has_add()) return MakeAdd(inputs);
  if (layer.has_concat()) {
    int64_t width = 0;
    for (const v1::Grid& input : inputs) width += SizeOf(input);
    return std::make_unique<Concat>(width);
  }
  if (inputs.size() > 1) return nullptr;
  if (layer.has_convolution()) return MakeConvolution(layer.convolution(), inputs[0]);
  if (layer.has_pool()) return MakePool(layer.pool(), inputs[0]);
  if (layer.has_gate()) return MakeGate(inputs[0]);
  return MakeUnary(layer, inputs[0]);
}

}  // namespace

v1::Grid PlainGrid(int width) {
  v1::Grid grid;
  grid.set_height(1);
  grid.set_width(1);
  grid.set_channels(width);
  return grid;
}

bool IsPlain(const v1::Grid& grid) {
  return grid.height() == 1 && grid.width() == 1 && !grid.is_sequence();
}

std::string Describe(const v1::Grid& grid) {
  if (IsPlain(grid)) return Count(grid.channels(), "plain value");
  const std::string channels = Count(grid.channels(), "channel");
  if (grid.is_sequence())
    return absl::StrCat("a sequence of up to ", Count(grid.width(), "step"), " with ", channels);
  return absl::StrCat("an image of ", grid.height(), " x ", grid.width(), " with ", channels);
}

kernels::Backward BackwardPass(const Ports& ports) {
  return {ports.inputs[0], ports.output_gradient, ports.parameters.data(), ports.input_gradients[0],
          ports.gradients.data()};
}

void InitializeProduct(v1::DenseLayer::Initializer initializer, int64_t fan_in, int64_t fan_out,
                       std::span<float> parameters, Random& random) {
  const std::span<float> weights = parameters.first(parameters.size() / (fan_in + 1) * fan_in);
  if (initializer == v1::DenseLayer::FAN_IN_UNIFORM) {
    FillUniform(parameters, 1 / std::sqrt(fan_in), random);
  } else if (initializer == v1::DenseLayer::GLOROT_UNIFORM) {
    FillUniform(weights, std::sqrt(6) / std::sqrt(fan_in + fan_out), random);
  } else if (initializer == v1::DenseLayer::HE_NORMAL) {
    for (float& weight : weights)
      weight = static_cast<float>(random.Normal() * std::sqrt(2) / std::sqrt(fan_in));
  }
}

absl::Status CheckWidth(int64_t values) {
  if (values <= Layer::kMostValues) return absl::OkStatus();
  return BadInput("it has ", values, " values for each example, and the limit is ",
                  Layer::kMostValues, "; make it or its input smaller");
}

std::unique_ptr<Layer> MakeIdentity(const v1::Grid& grid) {
  return std::make_unique<Identity>(grid);
}

absl::StatusOr<std::unique_ptr<Layer>> MakeLayer(const v1::Layer& layer,
                                                 std::span<const v1::Grid> inputs) {
  ASSIGN_OR_RETURN(std::unique_ptr<Layer> made, MakeAny(layer, inputs));
  if (made == nullptr)
    return BadInput("its options, or the number or widths of its inputs, do not suit its kind");
  RETURN_IF_ERROR(CheckWidth(made->sizes().width));
  return made;
}

}  // namespace accrete
