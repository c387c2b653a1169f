#ifndef ACCRETE_SUBNETWORKS_BACKENDS_KERNELS_H_
#define ACCRETE_SUBNETWORKS_BACKENDS_KERNELS_H_

// The arithmetic of nets and forests. This library is built once per instruction set and the loader
// picks one, so its interface is plain memory. No kernel allocates, and none keeps state.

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
  Block Columns(int first, int count) const { return {data + first, rows, count, stride}; }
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

// Copies examples into the first columns of `output`. That of row r starts at values[r * stride].
void Gather(const float* values, size_t stride, std::span<const uint32_t> rows, Block output);

enum class Activation { kLinear, kRelu, kSilu, kTanh, kSigmoid };

// What a dense layer does to each tile of its sums, while that is still in the nearest cache.
struct Finish {
  Activation function = Activation::kLinear;
  float dropout = 0;
  uint32_t key = 0;  // It alone decides what is dropped.
  Block slopes;      // If it has data, it gets the derivative of each output by its sum.
};

// Parameters are laid out as subnetwork.proto says.
void DenseForward(const float* parameters, Block input, Block output, const Finish& finish = {});
// Uses up the forward pass's `slopes`, if it had any.
// `scratch` holds input.columns * (RoundUpToLanes(input.rows) + kLanes) floats.
void DenseBackward(const Backward& pass, Block slopes, float* scratch);

// The same finish for values that are no product.
void ActivationForward(Block input, Block output, const Finish& finish);
void ActivationBackward(const Backward& pass, Block slopes);

// A ReLU without dropout needs no slopes, as its output tells them.
void ReluForward(Block input, Block output);
void ReluBackward(const Backward& pass, Block output);

// Batch normalisation. With `count` examples it takes the moments of those, and otherwise the
// stored ones. `notes` has two rows for each input: the standardised values, and later one that
// starts with their mean and variance.
void BatchNormForward(const float* parameters, float epsilon, int count, Block input, Block notes,
                      Block output);
void BatchNormBackward(const Backward& pass, float epsilon, int count, Block notes);

// Standardises each run of `channels` rows. `notes` has a row for each input, and then one for each
// run.
void LayerNormForward(const float* parameters, float epsilon, int channels, Block input,
                      Block notes, Block output);
void LayerNormBackward(const Backward& pass, int channels, Block notes);

void ScaleForward(const float* parameters, Block input, Block output);
void ScaleBackward(const Backward& pass);

// `waves` has a row for each frequency of each input, and carries them to the backward pass.
void PeriodicForward(const float* parameters, Block input, Block waves, Block output);
void PeriodicBackward(const Backward& pass, Block waves);

void AddTo(Block addend, Block sum);

double SquaredNorm(std::span<const float> values);

// Moves each of `values` this share of the way to its target.
void MoveTowards(std::span<const float> targets, float share, float* values);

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

// A node of a tree, as model files hold it. A row goes on to the node `jump` further, or to the one
// after that if its value in `slot` is at least `value`. Input i has slot 2 i + 1, where gaps go
// right, and slot 2 i + 2, where they go left. A leaf has slot 0 and jump 0, so a row stays there.
struct Node {
  float value = 0;  // In a leaf, its one value; or the bits of where its several values start.
  uint16_t slot = 0;
  uint16_t jump = 0;
};

struct Trees {
  const Node* nodes = nullptr;  // Tree by tree, each from its root.
  std::span<const uint32_t> sizes;
  const uint32_t* first_outputs = nullptr;
  int leaf_width = 1;
  const float* leaf_values = nullptr;
};

// Fills the two slots of an input. Slot 0 is the caller's to fill with NaN.
void FillSlots(const float* values, int input, Block slots);

// Adds the leaves that the first `count` examples reach to their columns of `sums`, tree by tree.
void AddLeaves(const Trees& trees, Block slots, int count, Block sums);

}  // namespace accrete::kernels

#endif  // ACCRETE_SUBNETWORKS_BACKENDS_KERNELS_H_
