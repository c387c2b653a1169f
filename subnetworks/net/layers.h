#ifndef ACCRETE_SUBNETWORKS_NET_LAYERS_H_
#define ACCRETE_SUBNETWORKS_NET_LAYERS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/subnetwork.pb.h"
#include "base/random.h"
#include "subnetworks/backends/kernels.h"

namespace accrete {

// The memory that a plan lends to one layer.
struct Ports {
  std::vector<kernels::Block> inputs;
  std::vector<kernels::Block> input_gradients;  // Without data where nothing upstream learns.
  kernels::Block output;
  kernels::Block output_gradient;
  kernels::Block notes;  // Kept from the forward pass for the backward one.
  std::span<const float> parameters;
  std::span<float> gradients;
  float* scratch = nullptr;       // Shared by all layers.
  std::optional<uint32_t> noise;  // Set in training. It seeds dropout.
  int batch = 0;                  // The examples to take moments of. 0 uses the stored ones.
};

// One node of a net. It holds sizes and no memory, and its passes allocate nothing.
class Layer {
 public:
  struct Sizes {
    int64_t width = 0;
    int64_t parameters = 0;
    int64_t decayed_parameters = 0;  // Weight decay applies to this many, from the first.
    int64_t note_rows = 0;
    double haste = 1;  // Multiplies the learning rate of its parameters.
  };

  virtual ~Layer() = default;

  virtual Sizes sizes() const = 0;
  virtual void Initialize(std::span<float> /*parameters*/, Random& /*random*/) const {}
  virtual void Forward(const Ports& ports) const = 0;
  // Overwrites the gradients of the parameters and of the inputs, and may use up the notes.
  virtual void Backward(const Ports& ports) const = 0;

  // Some parameters are not learned, but are moments of the inputs. After a forward pass, this
  // moves them a share of the way to those of its batch.
  virtual bool has_moments() const { return false; }
  virtual void NoteMoments(const Ports& /*ports*/, float /*share*/,
                           std::span<float> /*parameters*/) const {}
};

// The ports of a layer with one input, for its kernel.
kernels::Backward BackwardPass(const Ports& ports);

// InvalidArgument: the layer's options or the number or widths of its inputs are wrong.
absl::StatusOr<std::unique_ptr<Layer>> MakeLayer(const v1::Layer& layer,
                                                 std::span<const int> input_widths);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_NET_LAYERS_H_
