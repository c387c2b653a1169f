#ifndef ACCRETE_SUBNETWORKS_NET_LAYERS_H_
#define ACCRETE_SUBNETWORKS_NET_LAYERS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/subnetwork.pb.h"
#include "base/random.h"
#include "subnetworks/backends/kernels.h"

namespace accrete {

// Plain values are the channels of a single position.
v1::Grid PlainGrid(int width);
bool IsPlain(const v1::Grid& grid);
// "an image of 28 x 28 with 1 channel", for messages.
std::string Describe(const v1::Grid& grid);

// The memory that a plan lends to one layer.
struct Ports {
  std::vector<kernels::Block> inputs;
  std::vector<kernels::Block> input_gradients;  // Without data where nothing upstream learns.
  kernels::Block output;
  kernels::Block output_gradient;
  kernels::Block notes;  // Kept from the forward pass for the backward one.
  // For each column, the positions that its example has in the first input, and 0 past the batch.
  // Plain values have no lengths.
  std::span<const int> input_lengths;
  std::span<const float> parameters;
  std::span<float> gradients;
  float* scratch = nullptr;       // Shared by all layers.
  std::optional<uint32_t> noise;  // Set in training. It seeds dropout.
  int batch = 0;                  // The examples to take moments of. 0 uses the stored ones.
};

// One node of a net. It holds sizes and no memory, and its passes allocate nothing. In the padding
// of a sequence it finds zeros, as inputs and as the output's gradient, and it may leave anything.
class Layer {
 public:
  struct Sizes {
    int64_t width = 0;
    int64_t parameters = 0;
    int64_t decayed_parameters = 0;  // Weight decay applies to this many, from the first.
    int64_t note_rows = 0;
    double haste = 1;  // Multiplies the learning rate of its parameters.
    // Of one example's forward pass, roughly. Only a grid's positions share parameters.
    int64_t multiplications = parameters;
  };

  // The most values that a layer gives for one example.
  static constexpr int64_t kMostValues = 1 << 24;

  virtual ~Layer() = default;

  virtual Sizes sizes() const = 0;
  // Of its output.
  virtual v1::Grid grid() const { return PlainGrid(static_cast<int>(sizes().width)); }
  // The steps that it makes of a sequence with this many.
  virtual int LengthAfter(int length) const { return length; }
  // The floats of scratch that its backward pass needs.
  virtual int64_t CountScratch(int /*columns*/) const { return 0; }

  virtual void Initialize(std::span<float> /*parameters*/, Random& /*random*/) const {}
  virtual void Forward(const Ports& ports) const = 0;
  // Overwrites the gradients of the parameters and of the inputs, and may use up the notes and the
  // output's gradient.
  virtual void Backward(const Ports& ports) const = 0;

  // Whether it changes no value, so that its output may lie where its input does.
  virtual bool is_identity() const { return false; }
  // Whether it is a ReLU and nothing else.
  virtual bool is_relu() const { return false; }
  // Has it end with a ReLU from now on, if that saves a pass over a grid, and says whether it does.
  virtual bool AbsorbRelu() { return false; }

  // Some parameters are not learned, but are moments of the inputs. After a forward pass, this
  // moves them a share of the way to those of its batch.
  virtual bool has_moments() const { return false; }
  virtual void NoteMoments(const Ports& /*ports*/, float /*share*/,
                           std::span<float> /*parameters*/) const {}
};

// The ports of a layer with one input, for its kernel.
kernels::Backward BackwardPass(const Ports& ports);

// Starts the parameters of a product: `fan_in` weights for each unit, and then the biases.
void InitializeProduct(v1::DenseLayer::Initializer initializer, int64_t fan_in, int64_t fan_out,
                       std::span<float> parameters, Random& random);

// InvalidArgument: a layer cannot have this many values for one example.
absl::Status CheckWidth(int64_t values);

// It gives its input's values as this grid.
std::unique_ptr<Layer> MakeIdentity(const v1::Grid& grid);

// The inputs are the grids of layers that it made.
// InvalidArgument: the layer's options or the number or grids of its inputs are wrong.
absl::StatusOr<std::unique_ptr<Layer>> MakeLayer(const v1::Layer& layer,
                                                 std::span<const v1::Grid> inputs);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_NET_LAYERS_H_
