#include "subnetworks/net/norm_layers.h"

#include <algorithm>

namespace accrete {
namespace {

class BatchNorm : public Layer {
 public:
  BatchNorm(float epsilon, int width) : epsilon_(epsilon), width_(width) {}

  Sizes sizes() const override {
    return {.width = width_, .parameters = int64_t{4} * width_, .note_rows = int64_t{2} * width_};
  }
  void Initialize(std::span<float> parameters, Random& /*random*/) const override {
    std::ranges::fill(parameters.first(width_), 1.0F);
    std::ranges::fill(parameters.last(width_), 1.0F);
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

class LayerNorm : public Layer {
 public:
  LayerNorm(float epsilon, int width) : epsilon_(epsilon), width_(width) {}

  Sizes sizes() const override {
    return {.width = width_, .parameters = int64_t{2} * width_, .note_rows = width_ + 1};
  }
  void Initialize(std::span<float> parameters, Random& /*random*/) const override {
    std::ranges::fill(parameters.first(width_), 1.0F);
  }
  void Forward(const Ports& ports) const override {
    kernels::LayerNormForward(ports.parameters.data(), epsilon_, ports.inputs[0], ports.notes,
                              ports.output);
  }
  void Backward(const Ports& ports) const override {
    kernels::LayerNormBackward(BackwardPass(ports), ports.notes);
  }

 private:
  float epsilon_;
  int width_;
};

}  // namespace

std::unique_ptr<Layer> MakeNormLayer(const v1::Layer& layer, int width) {
  if (const double epsilon = layer.batch_norm().epsilon(); epsilon > 0 && epsilon <= 1)
    return std::make_unique<BatchNorm>(static_cast<float>(epsilon), width);
  if (const double epsilon = layer.layer_norm().epsilon(); epsilon > 0 && epsilon <= 1)
    return std::make_unique<LayerNorm>(static_cast<float>(epsilon), width);
  return nullptr;
}

}  // namespace accrete
