#include "subnetworks/net/layers.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/status.h"
#include "subnetworks/net/norm_layers.h"

namespace accrete {
namespace {

using kernels::Block;

// Small enough that no product of two or three sizes overflows.
constexpr int kLargestSize = 1 << 20;

void Copy(Block from, Block to) {
  if (to.data != nullptr) std::ranges::copy(from.values(), to.data);
}

void FillUniform(std::span<float> values, double bound, Random& random) {
  for (float& value : values) value = static_cast<float>(random.Uniform(-bound, bound));
}

// The plan writes features straight into this layer's output.
class Input : public Layer {
 public:
  explicit Input(int width) : width_(width) {}
  Sizes sizes() const override { return {.width = width_}; }
  void Forward(const Ports& /*ports*/) const override {}
  void Backward(const Ports& /*ports*/) const override {}

 private:
  int width_;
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

  void Initialize(std::span<float> parameters, Random& random) const override {
    if (initializer_ == v1::DenseLayer::FAN_IN_UNIFORM) {
      FillUniform(parameters, 1 / std::sqrt(inputs_), random);
    } else if (initializer_ == v1::DenseLayer::GLOROT_UNIFORM) {
      FillUniform(parameters.first(units_ * inputs_), std::sqrt(6) / std::sqrt(inputs_ + units_),
                  random);
    } else if (initializer_ == v1::DenseLayer::HE_NORMAL) {
      for (float& weight : parameters.first(units_ * inputs_))
        weight = static_cast<float>(random.Normal() * std::sqrt(2) / std::sqrt(inputs_));
    }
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

class Activation : public Layer {
 public:
  Activation(const v1::ActivationLayer& options, int width)
      : function_(static_cast<kernels::Activation>(options.function())),
        dropout_(static_cast<float>(options.dropout())),
        width_(width) {}

  Sizes sizes() const override { return {.width = width_, .note_rows = width_}; }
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
  int width_;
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

class Add : public Layer {
 public:
  explicit Add(int width) : width_(width) {}

  Sizes sizes() const override { return {.width = width_}; }

  void Forward(const Ports& ports) const override {
    Copy(ports.inputs[0], ports.output);
    for (size_t i = 1; i < ports.inputs.size(); ++i) kernels::AddTo(ports.inputs[i], ports.output);
  }

  void Backward(const Ports& ports) const override {
    for (const Block& gradient : ports.input_gradients) Copy(ports.output_gradient, gradient);
  }

 private:
  int width_;
};

bool IsSize(int value) { return value > 0 && value <= kLargestSize; }

bool IsFinish(int activation, double dropout) {
  return v1::DenseLayer::Activation_IsValid(activation) && dropout >= 0 && dropout <= 0.999;
}

// Null if the options or the inputs are wrong.
std::unique_ptr<Layer> MakeUnary(const v1::Layer& layer, int width) {
  const v1::DenseLayer& dense = layer.dense();
  if (IsSize(dense.units()) && IsFinish(dense.activation(), dense.dropout()))
    return std::make_unique<Dense>(dense, width);
  if (layer.has_activation() &&
      IsFinish(layer.activation().function(), layer.activation().dropout())) {
    return std::make_unique<Activation>(layer.activation(), width);
  }
  if (layer.has_scale()) return std::make_unique<Scale>(layer.scale(), width);
  if (layer.has_periodic() && IsSize(layer.periodic().frequencies()) &&
      IsSize(layer.periodic().width())) {
    return std::make_unique<Periodic>(layer.periodic(), width);
  }
  const v1::EmbeddingLayer& embedding = layer.embedding();
  if (embedding.sizes_size() == width && IsSize(embedding.width()) &&
      std::ranges::all_of(embedding.sizes(), IsSize)) {
    return std::make_unique<Embedding>(embedding);
  }
  return MakeNormLayer(layer, width);
}

std::unique_ptr<Layer> MakeAny(const v1::Layer& layer, std::span<const int> widths) {
  if (widths.empty()) {
    return IsSize(layer.input().width()) ? std::make_unique<Input>(layer.input().width()) : nullptr;
  }
  if (layer.has_concat()) {
    return std::make_unique<Concat>(std::accumulate(widths.begin(), widths.end(), int64_t{0}));
  }
  if (layer.has_add() && std::ranges::min(widths) == std::ranges::max(widths)) {
    return std::make_unique<Add>(widths[0]);
  }
  return widths.size() == 1 ? MakeUnary(layer, widths[0]) : nullptr;
}

}  // namespace

kernels::Backward BackwardPass(const Ports& ports) {
  return {ports.inputs[0], ports.output_gradient, ports.parameters.data(), ports.input_gradients[0],
          ports.gradients.data()};
}

absl::StatusOr<std::unique_ptr<Layer>> MakeLayer(const v1::Layer& layer,
                                                 std::span<const int> input_widths) {
  std::unique_ptr<Layer> made = MakeAny(layer, input_widths);
  if (made == nullptr)
    return BadInput("its options, or the number or widths of its inputs, do not suit its kind");
  if (std::max(made->sizes().width, made->sizes().note_rows) > kLargestSize) {
    return BadInput("it is wider than the limit of ", kLargestSize, " values");
  }
  return made;
}

}  // namespace accrete
