#ifndef ACCRETE_SUBNETWORKS_NET_PLAN_H_
#define ACCRETE_SUBNETWORKS_NET_PLAN_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/subnetwork.pb.h"
#include "base/matrix.h"
#include "subnetworks/encoded_rows.h"
#include "subnetworks/net/layers.h"
#include "table/table.h"

namespace accrete {

// A graph compiled for one batch size. It owns all the memory of a step, so Forward and Backward
// allocate nothing. One thread uses it at a time.
class Plan {
 public:
  struct Shape {
    int features = 0;
    int batch_size = 0;
    bool trainable = false;  // Otherwise it has no parameters or gradients, and only predicts.
  };

  // A run of the parameter vector.
  struct Segment {
    size_t offset = 0;
    size_t size = 0;
    bool decays = false;
    double haste = 1;  // Multiplies the learning rate.
  };

  // InvalidArgument, naming the layer: the graph is malformed, or does not fit the features.
  static absl::StatusOr<Plan> Compile(const v1::Graph& graph, const Shape& shape);

  int batch_size() const { return batch_size_; }
  int output_width() const { return steps_[output_].ports.output.rows; }
  size_t parameter_count() const { return parameter_count_; }
  std::span<float> parameters() { return parameters_; }
  std::span<float> gradients() { return gradients_; }
  std::span<const Segment> segments() const { return segments_; }

  void Initialize(uint64_t seed);

  // Runs up to batch_size() rows of `features` in training, and gives a column of outputs for
  // each. `noise` seeds dropout.
  kernels::Block Forward(const Matrix<float>& features, Rows rows, uint64_t noise);

  // The caller fills every column of this block, with zeros past the batch, before Backward.
  kernels::Block output_gradient() const { return steps_[output_].ports.output_gradient; }
  // Once after each Forward.
  void Backward();

  // The outputs for all rows under these parameters, batch by batch.
  Matrix<float> Predict(std::span<const float> parameters, const Matrix<float>& features);
  Matrix<float> Predict(std::span<const float> parameters, const EncodedRows& rows);

 private:
  struct Step {
    std::unique_ptr<Layer> layer;
    std::vector<size_t> sources;
    size_t first_parameter = 0;
    size_t parameter_count = 0;
    std::optional<int> first_feature;  // For an input layer.
    bool learns = false;               // It or a layer before it has parameters.
    Ports ports;
    // A layer that feeds several gets a gradient from each. These add the later ones to the first.
    std::vector<std::pair<kernels::Block, kernels::Block>> merges;
  };

  Plan() = default;

  absl::Status Connect(const v1::Graph& graph, int features);
  absl::Status AllocateParameters(bool trainable);
  void AllocateValues();
  void AllocateGradients();
  kernels::Block NewBlock(int64_t rows);
  float* NewFloats(size_t count);

  // `fill` gets the first feature and the block of each input layer.
  template <typename Fill>
  kernels::Block Run(std::span<const float> parameters, int columns, std::optional<uint64_t> noise,
                     Fill fill);
  template <typename Fill>
  Matrix<float> RunAll(std::span<const float> parameters, size_t rows, Fill fill);

  int batch_size_ = 0;
  std::vector<Step> steps_;
  size_t output_ = 0;
  size_t parameter_count_ = 0;
  std::span<float> parameters_;
  std::span<float> gradients_;
  std::vector<Segment> segments_;
  std::vector<std::vector<float>> memory_;
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_NET_PLAN_H_
