#ifndef ACCRETE_SUBNETWORKS_BACKENDS_KERNELS_H_
#define ACCRETE_SUBNETWORKS_BACKENDS_KERNELS_H_

// The arithmetic of nets. This library is built once per instruction set and the loader picks one,
// so its interface is plain memory. No kernel allocates, and none keeps state.

#include <cstddef>
#include <cstdint>
#include <span>

namespace accrete::kernels {

// Floats in the widest vector register.
inline constexpr int kLanes = 16;

// A batch of values: a row for each unit and a column for each example, so every kernel runs along
// the examples in whole vectors. `columns` and `stride` are multiples of kLanes, and memory is
// there for `rows` rounded up to one as well.
struct Block {
  float* row(int index) const { return data + static_cast<ptrdiff_t>(index) * stride; }
  Block Rows(int first, int count) const { return {row(first), count, columns, stride}; }
  std::span<float> values() const { return {data, row(rows)}; }

  float* data = nullptr;
  int rows = 0;
  int columns = 0;
  int stride = 0;
};

constexpr size_t RoundUpToLanes(size_t count) { return (count + kLanes - 1) / kLanes * kLanes; }

// What a backward kernel reads and writes. It overwrites the gradients, and skips that of the
// input if its block has no data.
struct Backward {
  Block input;
  Block output_gradient;
  const float* parameters = nullptr;
  Block input_gradient;
  float* parameter_gradients = nullptr;
};

// "baseline", "avx2" or "avx512".
const char* InstructionSet();

// Parameters are laid out as subnetwork.proto says.
void DenseForward(const float* parameters, Block input, Block output);
// `scratch` holds input.columns * (RoundUpToLanes(input.rows) + kLanes) floats.
void DenseBackward(const Backward& pass, float* scratch);

void ScaleForward(const float* parameters, Block input, Block output);
void ScaleBackward(const Backward& pass);

// `waves` has a row for each frequency of each input, and carries them to the backward pass.
void PeriodicForward(const float* parameters, Block input, Block waves, Block output);
void PeriodicBackward(const Backward& pass, Block waves);

enum class Activation { kRelu, kSilu, kTanh, kSigmoid };
void ActivationForward(Activation function, Block input, Block output);
void ActivationBackward(Activation function, const Backward& pass);

// The key alone decides what is dropped, so the same call also takes the gradient back.
void Dropout(float rate, uint32_t key, Block input, Block output);

void AddTo(Block addend, Block sum);

double SquaredNorm(std::span<const float> values);

// One optimiser step. Each gradient g first becomes gradient_scale * g + l2 * p, and each
// parameter p is multiplied by `shrink`.
struct Update {
  float rate = 0;
  float gradient_scale = 1;
  float l2 = 0;
  float shrink = 1;
  float beta1 = 0;
  float beta2 = 0;
  float epsilon = 0;
};

// m = beta1 m + g;  p -= rate m
void MomentumUpdate(const Update& update, std::span<float> parameters, const float* gradients,
                    float* means);

// m = beta1 m + (1 - beta1) g;  v = beta2 v + (1 - beta2) g^2;  p -= rate m / (sqrt(v) + epsilon)
void AdaptiveUpdate(const Update& update, std::span<float> parameters, const float* gradients,
                    float* means, float* squares);

}  // namespace accrete::kernels

#endif  // ACCRETE_SUBNETWORKS_BACKENDS_KERNELS_H_
