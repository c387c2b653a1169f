#ifndef ACCRETE_SUBNETWORKS_NET_PLAN_H_
#define ACCRETE_SUBNETWORKS_NET_PLAN_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "accrete/v1/subnetwork.pb.h"
#include "base/matrix.h"
#include "subnetworks/encoded_rows.h"
#include "subnetworks/net/layers.h"
#include "table/heads.h"

namespace accrete {

// Fills the first rows.size() columns of an input layer's block with the features of those rows.
// The block has InputLayer.width rows, the last of which is a sequence's length.
using Feed = absl::FunctionRef<void(Rows rows, int first_feature, kernels::Block block)>;

// A feed from a matrix with a row for each example, which outlives it.
inline auto FeedOf(const Matrix<float>& features) {
  return [&features](Rows rows, int first_feature, kernels::Block block) {
    kernels::Gather(features.values().data() + first_feature, features.columns(), rows, block);
  };
}

// A graph compiled for one batch size. It owns all the memory of a step, so Forward and Backward
// allocate nothing. One thread uses it at a time.
//
// Nothing that it computes depends on the padding of a sequence, and it pads its own with zeros.
class Plan {
 public:
  struct Shape {
    int features = 0;
    int batch_size = 0;
    // Otherwise it has no parameters or gradients, and only predicts, in smaller batches if the net
    // is large.
    bool trainable = false;
  };

  // A run of the parameter vector.
  struct Segment {
    size_t offset = 0;
    size_t size = 0;
    bool decays = false;
    double haste = 1;  // Multiplies the learning rate.
  };

  // Unless it is empty, it is told each layer's name once that layer's pass is done.
  using LayerHook = std::function<void(const std::string& layer)>;

  // A fold's parameters take a gigabyte at most.
  static constexpr int64_t kMostParameters = 250'000'000;
  // The most memory for the values of a batch and their gradients.
  static constexpr int64_t kMostValueBytes = int64_t{4} << 30;

  // Several outputs become one, side by side.
  // InvalidArgument, naming the layer: the graph is malformed, or does not fit the features.
  // InvalidArgument: the net is past one of the limits above.
  static absl::StatusOr<Plan> Compile(const v1::Graph& graph, const Shape& shape);

  int batch_size() const { return batch_size_; }
  int output_width() const { return steps_[output_].ports.output.rows; }
  // Where each of the graph's outputs lies in that.
  const std::vector<Slice>& outputs() const { return outputs_; }
  size_t parameter_count() const { return parameter_count_; }
  // Of one example's forward pass.
  int64_t multiplications() const;
  // Both by the layer's place in the graph.
  int WidthOf(int layer) const { return static_cast<int>(steps_[layer].layer->sizes().width); }
  Slice ParametersOf(int layer) const {
    return {steps_[layer].first_parameter, steps_[layer].parameter_count};
  }
  std::span<float> parameters() { return parameters_; }
  std::span<float> gradients() { return gradients_; }
  std::span<const Segment> segments() const { return segments_; }

  // Frozen layers get zeros, for the caller to replace.
  void Initialize(uint64_t seed);

  // Runs up to batch_size() rows in training, and gives a column of outputs for
  // each. `noise` seeds dropout.
  kernels::Block Forward(Feed feed, Rows rows, uint64_t noise, const LayerHook& after_layer = {});

  // The caller fills every column of this block, with zeros past the batch, before Backward.
  kernels::Block output_gradient() const { return steps_[output_].ports.output_gradient; }
  // Once after each Forward. It may use up that block.
  void Backward(const LayerHook& after_layer = {});

  // Whether it has batch normalisation, whose stored moments training does not change.
  bool has_moments() const;
  // Sets those to their means over the whole batches of `rows`, of which there is at least one.
  void MeasureMoments(std::span<float> parameters, Feed feed, Rows rows);

  // The outputs for the rows from 0 up under these parameters, batch by batch. `noise` turns
  // dropout on.
  Matrix<float> Predict(std::span<const float> parameters, Feed feed, size_t rows);
  Matrix<float> Predict(std::span<const float> parameters, const EncodedRows& rows,
                        std::optional<uint64_t> noise = {});

 private:
  struct Step {
    std::string name;
    std::unique_ptr<Layer> layer;
    std::vector<size_t> sources;
    size_t first_parameter = 0;
    size_t parameter_count = 0;
    v1::Grid grid;
    std::vector<int> lengths;          // As for Ports.
    std::optional<int> first_feature;  // For an input layer.
    int readers = 0;                   // The layers and the graph's outputs that read it.
    bool is_view = false;              // Its output and that one's gradient are its source's.
    bool is_frozen = false;
    bool learns = false;  // It or a layer before it has parameters that are not frozen.
    Ports ports;
    // A layer that feeds several gets a gradient from each. These add the later ones to the first.
    std::vector<std::pair<kernels::Block, kernels::Block>> merges;
  };

  Plan() = default;

  absl::Status Connect(const v1::Graph& graph, int features);
  absl::Status AddStep(const v1::Layer& layer, int features, std::map<std::string, size_t>& places);
  void ShareMemory();
  double CountValueBytes(bool trainable) const;
  absl::Status FitBatch(bool trainable);
  absl::Status CountParameters();
  void AllocateParameters();
  void AllocateValues();
  void AllocateGradients();
  int64_t CountScratch() const;
  kernels::Block NewBlock(int64_t rows);
  float* NewFloats(size_t count);

  struct Pass {
    int columns = 0;
    std::optional<uint64_t> noise;
    int batch = 0;     // As for Ports.
    int examples = 0;  // The columns that are in use.
  };
  void FindLengths(Step& step, int examples);
  static void ZeroPadding(const Step& step, kernels::Block block);
  // `fill` gets the first feature and the block of each input layer.
  template <typename Fill>
  kernels::Block Run(std::span<const float> parameters, Pass pass, Fill fill,
                     const LayerHook& after_layer = {});
  template <typename Fill>
  Matrix<float> RunAll(std::span<const float> parameters, size_t rows,
                       std::optional<uint64_t> noise, Fill fill);

  int batch_size_ = 0;
  std::vector<Step> steps_;
  size_t output_ = 0;
  std::vector<Slice> outputs_;
  size_t parameter_count_ = 0;
  std::span<float> parameters_;
  std::span<float> gradients_;
  std::vector<Segment> segments_;
  std::vector<std::vector<float>> memory_;
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_NET_PLAN_H_
