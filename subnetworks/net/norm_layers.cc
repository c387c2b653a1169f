#include "subnetworks/net/norm_layers.h"

#include <algorithm>
#include <utility>

#include "subnetworks/backends/grid_kernels.h"
#include "table/tensor.h"

namespace accrete {
namespace {

// Its factors and variances start at 1.
void InitializeBatchNorm(std::span<float> parameters) {
  std::ranges::fill(parameters.first(parameters.size() / 4), 1.0F);
  std::ranges::fill(parameters.last(parameters.size() / 4), 1.0F);
}

class BatchNorm : public Layer {
 public:
  BatchNorm(float epsilon, int width) : epsilon_(epsilon), width_(width) {}

  Sizes sizes() const override {
    return {.width = width_, .parameters = int64_t{4} * width_, .note_rows = int64_t{2} * width_};
  }
  void Initialize(std::span<float> parameters, Random& /*random*/) const override {
    InitializeBatchNorm(parameters);
  }
  void Forward(const Ports& ports) const override {
    kernels::BatchNormForward(ports.parameters.data(), epsilon_, ports.batch, ports.inputs[0],
                              ports.notes, ports.output);
  }
  void Backward(const Ports& ports) const override {
    kernels::BatchNormBackward(BackwardPass(ports), epsilon_, ports.batch, ports.notes);
  }

  bool has_moments() const override { return true; }
  void NoteMoments(const Ports& ports, float share, std::span<float> parameters) const override {
    for (int unit = 0; unit < width_; ++unit) {
      for (const int moment : {0, 1}) {
        float& stored = parameters[(2 + moment) * width_ + unit];
        stored += share * (ports.notes.row(width_ + unit)[moment] - stored);
      }
    }
  }

 private:
  float epsilon_;
  int width_;
};

// Batch normalisation of a grid.
class ChannelNorm : public Layer {
 public:
  ChannelNorm(float epsilon, v1::Grid grid) : epsilon_(epsilon), grid_(std::move(grid)) {}

  Sizes sizes() const override {
    const int64_t channels = grid_.channels();
    return {.width = SizeOf(grid_),
            .parameters = 4 * channels,
            .note_rows = channels * kernels::ChannelNorm::kNotes / kernels::kLanes,
            .multiplications = 2 * SizeOf(grid_)};
  }
  v1::Grid grid() const override { return grid_; }
  void Initialize(std::span<float> parameters, Random& /*random*/) const override {
    InitializeBatchNorm(parameters);
  }
  void Forward(const Ports& ports) const override {
    kernels::ChannelNormForward(NormFor(ports), ports.parameters.data(), ports.inputs[0],
                                ports.notes.data, ports.output);
  }
  void Backward(const Ports& ports) const override {
    kernels::ChannelNormBackward(NormFor(ports), BackwardPass(ports), ports.notes.data);
  }
  bool AbsorbRelu() override { return ends_with_relu_ = true; }

  bool has_moments() const override { return true; }
  void NoteMoments(const Ports& ports, float share, std::span<float> parameters) const override {
    const std::span<float> stored = parameters.last(parameters.size() / 2);
    kernels::MoveTowards({ports.notes.data, stored.size()}, share, stored.data());
  }

 private:
  kernels::ChannelNorm NormFor(const Ports& ports) const {
    return {{grid_.channels(), ports.input_lengths}, epsilon_, ports.batch > 0, ends_with_relu_};
  }

  float epsilon_;
  v1::Grid grid_;
  bool ends_with_relu_ = false;
};

class LayerNorm : public Layer {
 public:
  LayerNorm(float epsilon, v1::Grid grid) : epsilon_(epsilon), grid_(std::move(grid)) {}

  Sizes sizes() const override {
    const int64_t width = SizeOf(grid_);
    return {.width = width,
            .parameters = int64_t{2} * grid_.channels(),
            .note_rows = width + width / grid_.channels(),
            .multiplications = 2 * width};
  }
  v1::Grid grid() const override { return grid_; }
  void Initialize(std::span<float> parameters, Random& /*random*/) const override {
    std::ranges::fill(parameters.first(grid_.channels()), 1.0F);
  }
  void Forward(const Ports& ports) const override {
    kernels::LayerNormForward(ports.parameters.data(), epsilon_, grid_.channels(), ports.inputs[0],
                              ports.notes, ports.output);
  }
  void Backward(const Ports& ports) const override {
    kernels::LayerNormBackward(BackwardPass(ports), grid_.channels(), ports.notes);
  }

 private:
  float epsilon_;
  v1::Grid grid_;
};

}  // namespace

std::unique_ptr<Layer> MakeNormLayer(const v1::Layer& layer, const v1::Grid& input) {
  if (const double epsilon = layer.batch_norm().epsilon(); epsilon > 0 && epsilon <= 1) {
    if (!IsPlain(input)) return std::make_unique<ChannelNorm>(static_cast<float>(epsilon), input);
    return std::make_unique<BatchNorm>(static_cast<float>(epsilon), input.channels());
  }
  if (const double epsilon = layer.layer_norm().epsilon(); epsilon > 0 && epsilon <= 1)
    return std::make_unique<LayerNorm>(static_cast<float>(epsilon), input);
  return nullptr;
}

}  // namespace accrete
