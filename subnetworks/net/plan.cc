#include "subnetworks/net/plan.h"

#include <algorithm>
#include <map>
#include <string>

#include "base/status.h"
#include "base/text.h"

namespace accrete {
namespace {

using kernels::Block;
using kernels::kLanes;
using kernels::RoundUpToLanes;

// A fold's parameters must fit in one protocol buffer, with room to spare.
constexpr int64_t kMostParameters = 250'000'000;

}  // namespace

absl::StatusOr<Plan> Plan::Compile(const v1::Graph& graph, const Shape& shape) {
  Plan plan;
  plan.batch_size_ = shape.batch_size;
  RETURN_IF_ERROR(plan.Connect(graph, shape.features));
  RETURN_IF_ERROR(plan.AllocateParameters(shape.trainable));
  plan.AllocateValues();
  if (shape.trainable) plan.AllocateGradients();
  return plan;
}

absl::Status Plan::Connect(const v1::Graph& graph, int features) {
  std::map<std::string, size_t> places;
  for (const v1::Layer& layer : graph.layers()) {
    const std::string where = "layer " + Quote(layer.name());
    Step step;
    std::vector<int> widths;
    for (const std::string& input : layer.inputs()) {
      if (!places.contains(input))
        return BadInput(where, " reads ", Quote(input), ", which is not before it");
      step.sources.push_back(places[input]);
      step.learns |= steps_[places[input]].learns;
      widths.push_back(static_cast<int>(steps_[places[input]].layer->sizes().width));
    }
    ASSIGN_OR_RETURN(step.layer, At(where, MakeLayer(layer, widths)));
    step.learns |= step.layer->sizes().parameters > 0;
    if (layer.has_input()) {
      step.first_feature = layer.input().first();
      if (*step.first_feature < 0 || *step.first_feature > features - layer.input().width()) {
        return BadInput(where, " reads past the ", Count(features, "feature"));
      }
    }
    if (!places.emplace(layer.name(), steps_.size()).second)
      return BadInput(where, " is defined twice");
    steps_.push_back(std::move(step));
  }
  if (graph.outputs_size() != 1 || !places.contains(graph.outputs(0).layer())) {
    return BadInput("the graph needs one output, which names one of its layers");
  }
  output_ = places[graph.outputs(0).layer()];
  return absl::OkStatus();
}

absl::Status Plan::AllocateParameters(bool trainable) {
  int64_t total = 0;
  for (const Step& step : steps_) {
    total += step.layer->sizes().parameters;
    if (total > kMostParameters)
      return BadInput("the net has over ", kMostParameters, " parameters; make it smaller");
  }
  parameters_ = {NewFloats(total), static_cast<size_t>(total)};
  if (trainable) gradients_ = {NewFloats(total), static_cast<size_t>(total)};

  size_t offset = 0;
  for (Step& step : steps_) {
    const size_t size = step.layer->sizes().parameters;
    const size_t decayed = step.layer->sizes().decayed_parameters;
    step.ports.parameters = parameters_.subspan(offset, size);
    if (trainable) step.ports.gradients = gradients_.subspan(offset, size);
    if (decayed > 0) segments_.push_back({offset, decayed, true});
    if (size > decayed) segments_.push_back({offset + decayed, size - decayed, false});
    offset += size;
  }
  return absl::OkStatus();
}

void Plan::AllocateValues() {
  for (Step& step : steps_) {
    for (const size_t source : step.sources)
      step.ports.inputs.push_back(steps_[source].ports.output);
    step.ports.output = NewBlock(step.layer->sizes().width);
    step.ports.notes = NewBlock(step.layer->sizes().note_rows);
  }
}

void Plan::AllocateGradients() {
  int widest = 0;
  for (Step& step : steps_) {
    widest = std::max(widest, step.ports.output.rows);
    step.ports.output_gradient = NewBlock(step.ports.output.rows);
  }
  float* scratch = NewFloats(RoundUpToLanes(batch_size_) * (RoundUpToLanes(widest) + kLanes));

  std::vector<bool> has_gradient(steps_.size());
  has_gradient[output_] = true;
  for (size_t place = steps_.size(); place-- > 0;) {
    Step& step = steps_[place];
    step.ports.scratch = scratch;
    for (const size_t source : step.sources) {
      Block gradient = steps_[source].learns ? steps_[source].ports.output_gradient : Block();
      if (steps_[source].learns && has_gradient[source]) {
        gradient = step.merges.emplace_back(NewBlock(gradient.rows), gradient).first;
      }
      has_gradient[source] = true;
      step.ports.input_gradients.push_back(gradient);
    }
  }
}

Block Plan::NewBlock(int64_t rows) {
  const int columns = static_cast<int>(RoundUpToLanes(batch_size_));
  // With a long power-of-two stride, the rows of a tile would all compete for a few cache sets.
  const int stride = columns % (8 * kLanes) == 0 ? columns + kLanes : columns;
  return {NewFloats(RoundUpToLanes(rows) * stride), static_cast<int>(rows), columns, stride};
}

// Zeros that start on a cache line.
float* Plan::NewFloats(size_t count) {
  void* start = memory_.emplace_back(count + kLanes).data();
  size_t room = (count + kLanes) * sizeof(float);
  return static_cast<float*>(
      std::align(kLanes * sizeof(float), count * sizeof(float), start, room));
}

void Plan::Initialize(uint64_t seed) {
  Random random(seed);
  std::ranges::fill(parameters_, 0.0F);
  for (const Step& step : steps_) step.layer->Initialize(step.ports.parameters, random);
}

Block Plan::Forward(const Matrix<float>& features, Rows rows, std::optional<uint64_t> noise) {
  Random random(noise.value_or(0));
  for (Step& step : steps_) {
    const Block output = step.ports.output;
    for (size_t column = 0; step.first_feature && column < rows.size(); ++column) {
      const float* example = features[rows[column]].data() + *step.first_feature;
      for (int row = 0; row < output.rows; ++row) output.row(row)[column] = example[row];
    }
    step.ports.noise = noise ? std::optional(static_cast<uint32_t>(random.Next())) : std::nullopt;
    step.layer->Forward(step.ports);
  }
  return steps_[output_].ports.output;
}

void Plan::Backward() {
  for (size_t place = steps_.size(); place-- > 0;) {
    Step& step = steps_[place];
    if (!step.learns) continue;
    step.layer->Backward(step.ports);
    for (const auto& [addend, sum] : step.merges) kernels::AddTo(addend, sum);
  }
}

Matrix<float> Plan::Predict(const Matrix<float>& features) {
  Matrix<float> logits(features.rows(), output_width());
  const std::vector<Row> rows = RowRange(0, features.rows());
  for (size_t begin = 0; begin < rows.size(); begin += batch_size_) {
    const Rows batch =
        Rows(rows).subspan(begin, std::min<size_t>(batch_size_, rows.size() - begin));
    const Block output = Forward(features, batch);
    for (size_t column = 0; column < batch.size(); ++column) {
      for (int k = 0; k < output.rows; ++k) logits[begin + column][k] = output.row(k)[column];
    }
  }
  return logits;
}

}  // namespace accrete
