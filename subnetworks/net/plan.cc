#include "subnetworks/net/plan.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

#include "base/status.h"
#include "base/text.h"
#include "subnetworks/backends/grid_kernels.h"

namespace accrete {
namespace {

using kernels::Block;
using kernels::kLanes;
using kernels::RoundUpToLanes;

// A plan that only predicts takes the smallest batches if its values would need more than this.
constexpr double kAmpleValueBytes = 256 << 20;

auto Bind(Feed feed, Rows rows) {
  return [feed, rows](int first, Block block) { feed(rows, first, block); };
}

int StrideFor(int batch_size) {
  const int columns = static_cast<int>(RoundUpToLanes(batch_size));
  // With a long power-of-two stride, the rows of a tile would all compete for a few cache sets.
  return columns % (8 * kLanes) == 0 ? columns + kLanes : columns;
}

}  // namespace

absl::StatusOr<Plan> Plan::Compile(const v1::Graph& graph, const Shape& shape) {
  Plan plan;
  plan.batch_size_ = shape.batch_size;
  RETURN_IF_ERROR(plan.Connect(graph, shape.features));
  plan.ShareMemory();
  RETURN_IF_ERROR(plan.CountParameters());
  RETURN_IF_ERROR(plan.FitBatch(shape.trainable));
  plan.AllocateValues();
  if (!shape.trainable) return plan;
  plan.AllocateParameters();
  plan.AllocateGradients();
  return plan;
}

absl::Status Plan::Connect(const v1::Graph& graph, int features) {
  std::map<std::string, size_t> places;
  for (const v1::Layer& layer : graph.layers()) RETURN_IF_ERROR(AddStep(layer, features, places));

  absl::Status lost = BadInput("the graph needs one output or more, each one of its layers");
  if (graph.outputs().empty()) return lost;
  v1::Layer joined;
  joined.set_name(".outputs");
  joined.mutable_concat();
  Slice slice;
  for (const v1::Graph::Output& output : graph.outputs()) {
    if (!places.contains(output.layer())) return lost;
    output_ = places[output.layer()];
    ++steps_[output_].readers;
    joined.add_inputs(output.layer());
    slice = {slice.first + slice.size, static_cast<size_t>(steps_[output_].layer->sizes().width)};
    outputs_.push_back(slice);
  }
  if (graph.outputs_size() == 1) return absl::OkStatus();
  output_ = steps_.size();
  return AddStep(joined, features, places);
}

absl::Status Plan::AddStep(const v1::Layer& layer, int features,
                           std::map<std::string, size_t>& places) {
  const std::string where = "layer " + Quote(layer.name());
  Step step{.name = layer.name(), .is_frozen = layer.is_frozen()};
  std::vector<v1::Grid> grids;
  for (const std::string& input : layer.inputs()) {
    if (!places.contains(input))
      return BadInput(where, " reads ", Quote(input), ", which is not before it");
    step.sources.push_back(places[input]);
    step.learns |= steps_[places[input]].learns;
    ++steps_[places[input]].readers;
    grids.push_back(steps_[places[input]].grid);
  }
  ASSIGN_OR_RETURN(step.layer, At(where, MakeLayer(layer, grids)));
  step.grid = step.layer->grid();
  step.learns |= step.layer->sizes().parameters > 0 && !step.is_frozen;
  if (layer.has_input()) {
    step.first_feature = layer.input().first();
    if (*step.first_feature < 0 || *step.first_feature > features - layer.input().width())
      return BadInput(where, " reads past the ", Count(features, "feature"));
  }
  if (!places.emplace(layer.name(), steps_.size()).second)
    return BadInput(where, " is defined twice");
  steps_.push_back(std::move(step));
  return absl::OkStatus();
}

// A layer that changes nothing needs no memory if it alone reads its source, and a ReLU becomes
// such a layer if that source can do its work.
void Plan::ShareMemory() {
  for (Step& step : steps_) {
    if (step.sources.size() != 1 || steps_[step.sources[0]].readers != 1) continue;
    if (step.layer->is_relu() && steps_[step.sources[0]].layer->AbsorbRelu())
      step.layer = MakeIdentity(step.grid);
    step.is_view = step.layer->is_identity();
  }
}

double Plan::CountValueBytes(bool trainable) const {
  double rows = 0;
  for (const Step& step : steps_) {
    const Layer::Sizes sizes = step.layer->sizes();
    const auto width = static_cast<double>(RoundUpToLanes(sizes.width));
    if (!step.is_view) rows += width + static_cast<double>(sizes.note_rows);
    if (trainable && step.learns)
      rows += width * (std::max(step.readers, 1) - (step.is_view ? 1 : 0));
  }
  const auto scratch = static_cast<double>(trainable ? CountScratch() : 0);
  return (rows * StrideFor(batch_size_) + scratch) * sizeof(float);
}

absl::Status Plan::FitBatch(bool trainable) {
  if (!trainable && CountValueBytes(trainable) > kAmpleValueBytes)
    batch_size_ = std::min(batch_size_, kLanes);
  const double bytes = CountValueBytes(trainable);
  if (bytes <= kMostValueBytes) return absl::OkStatus();
  return BadInput(
      "a batch of ", Count(batch_size_, "row"), " needs ", std::ceil(bytes / 0x1p30 * 10) / 10,
      " GiB for the net's values, and the limit is ", kMostValueBytes >> 30, " GiB; ",
      batch_size_ > kLanes ? "lower batch_size, or " : "", "make the net or its inputs smaller");
}

absl::Status Plan::CountParameters() {
  for (Step& step : steps_) {
    const Layer::Sizes sizes = step.layer->sizes();
    if (sizes.parameters > kMostParameters - static_cast<int64_t>(parameter_count_))
      return BadInput("the net has over ", kMostParameters, " parameters; make it smaller");
    const size_t first = step.first_parameter = parameter_count_;
    const size_t size = step.parameter_count = sizes.parameters;
    // Without a gradient or decay, no optimiser moves a parameter.
    const size_t decayed = step.is_frozen ? 0 : sizes.decayed_parameters;
    if (decayed > 0) segments_.push_back({first, decayed, true, sizes.haste});
    if (size > decayed) segments_.push_back({first + decayed, size - decayed, false, sizes.haste});
    parameter_count_ += size;
  }
  return absl::OkStatus();
}

void Plan::AllocateParameters() {
  parameters_ = {NewFloats(parameter_count_), parameter_count_};
  gradients_ = {NewFloats(parameter_count_), parameter_count_};
  for (Step& step : steps_)
    step.ports.gradients = gradients_.subspan(step.first_parameter, step.parameter_count);
}

void Plan::AllocateValues() {
  for (Step& step : steps_) {
    Ports& ports = step.ports;
    for (const size_t source : step.sources) ports.inputs.push_back(steps_[source].ports.output);
    const Layer::Sizes sizes = step.layer->sizes();
    // The features of a sequence end with its length.
    const int more = step.first_feature && step.grid.is_sequence() ? 1 : 0;
    ports.output = step.is_view ? ports.inputs[0] : NewBlock(sizes.width + more);
    ports.output.rows = static_cast<int>(sizes.width);
    ports.notes = NewBlock(sizes.note_rows);
    if (!IsPlain(step.grid)) step.lengths.resize(ports.output.columns);
    if (!step.sources.empty()) ports.input_lengths = steps_[step.sources[0]].lengths;
  }
}

int64_t Plan::CountScratch() const {
  const int columns = static_cast<int>(RoundUpToLanes(batch_size_));
  int64_t most = 0;
  for (const Step& step : steps_) {
    if (step.learns) most = std::max(most, step.layer->CountScratch(columns));
  }
  return most;
}

void Plan::AllocateGradients() {
  for (Step& step : steps_) {
    if (step.learns && step.is_view) {
      step.ports.output_gradient = steps_[step.sources[0]].ports.output_gradient;
    } else if (step.learns || &step == &steps_[output_]) {
      step.ports.output_gradient = NewBlock(step.ports.output.rows);
    }
  }
  float* scratch = NewFloats(CountScratch());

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
  const int stride = StrideFor(batch_size_);
  return {NewFloats(RoundUpToLanes(rows) * stride), static_cast<int>(rows),
          static_cast<int>(RoundUpToLanes(batch_size_)), stride};
}

// Zeros that start on a cache line.
float* Plan::NewFloats(size_t count) {
  void* start = memory_.emplace_back(count + kLanes).data();
  size_t room = (count + kLanes) * sizeof(float);
  return static_cast<float*>(
      std::align(kLanes * sizeof(float), count * sizeof(float), start, room));
}

int64_t Plan::multiplications() const {
  int64_t sum = 0;
  for (const Step& step : steps_) sum += step.layer->sizes().multiplications;
  return sum;
}

void Plan::Initialize(uint64_t seed) {
  Random random(seed);
  std::ranges::fill(parameters_, 0.0F);
  for (const Step& step : steps_) {
    if (step.is_frozen) continue;
    step.layer->Initialize(parameters_.subspan(step.first_parameter, step.parameter_count), random);
  }
}

void Plan::FindLengths(Step& step, int examples) {
  std::ranges::fill(step.lengths, 0);
  const int positions = step.grid.height() * step.grid.width();
  for (int column = 0; column < examples; ++column) {
    int& length = step.lengths[column];
    if (!step.grid.is_sequence()) {
      length = positions;
    } else if (step.first_feature) {
      const float given = step.ports.output.row(step.ports.output.rows)[column];
      if (given > 0) length = static_cast<int>(std::min(given, static_cast<float>(positions)));
    } else {
      // A sum of sequences is as long as the longest.
      for (const size_t source : step.sources)
        length = std::max(length, step.layer->LengthAfter(steps_[source].lengths[column]));
    }
  }
}

void Plan::ZeroPadding(const Step& step, Block block) {
  if (step.grid.is_sequence() && !step.is_view)
    kernels::ZeroPadding({step.grid.channels(), step.lengths}, block);
}

template <typename Fill>
Block Plan::Run(std::span<const float> parameters, Pass pass, Fill fill,
                const LayerHook& after_layer) {
  const auto [columns, noise, batch, examples] = pass;
  Random random(noise.value_or(0));
  for (Step& step : steps_) {
    Ports& ports = step.ports;
    ports.parameters = parameters.subspan(step.first_parameter, step.parameter_count);
    ports.noise = noise ? std::optional(static_cast<uint32_t>(random.Next())) : std::nullopt;
    ports.batch = step.is_frozen ? 0 : batch;
    ports.output.columns = ports.notes.columns = static_cast<int>(RoundUpToLanes(columns));
    for (Block& input : ports.inputs) input.columns = ports.output.columns;
    if (step.first_feature) {
      const int features = ports.output.rows + (step.grid.is_sequence() ? 1 : 0);
      fill(*step.first_feature, ports.output.Rows(0, features));
    }
    if (!step.lengths.empty()) FindLengths(step, examples);
    step.layer->Forward(ports);
    ZeroPadding(step, ports.output);
    if (after_layer) after_layer(step.name);
  }
  return steps_[output_].ports.output;
}

Block Plan::Forward(Feed feed, Rows rows, uint64_t noise, const LayerHook& after_layer) {
  const int count = static_cast<int>(rows.size());
  return Run(parameters_, {batch_size_, noise, count, count}, Bind(feed, rows), after_layer);
}

bool Plan::has_moments() const {
  return std::ranges::any_of(
      steps_, [](const Step& step) { return !step.is_frozen && step.layer->has_moments(); });
}

void Plan::MeasureMoments(std::span<float> parameters, Feed feed, Rows rows) {
  for (int batches = 1; std::ssize(rows) >= batch_size_; rows = rows.subspan(batch_size_)) {
    Run(parameters, {batch_size_, std::nullopt, batch_size_, batch_size_},
        Bind(feed, rows.first(batch_size_)));
    const float share = 1 / static_cast<float>(batches++);
    for (const Step& step : steps_) {
      if (step.is_frozen) continue;
      step.layer->NoteMoments(step.ports, share,
                              parameters.subspan(step.first_parameter, step.parameter_count));
    }
  }
}

void Plan::Backward(const LayerHook& after_layer) {
  for (size_t place = steps_.size(); place-- > 0;) {
    Step& step = steps_[place];
    if (!step.learns) continue;
    ZeroPadding(step, step.ports.output_gradient);
    step.layer->Backward(step.ports);
    for (const auto& [addend, sum] : step.merges) kernels::AddTo(addend, sum);
    if (after_layer) after_layer(step.name);
  }
}

template <typename Fill>
Matrix<float> Plan::RunAll(std::span<const float> parameters, size_t rows,
                           std::optional<uint64_t> noise, Fill fill) {
  Matrix<float> outputs(rows, output_width());
  for (size_t begin = 0; begin < rows; begin += batch_size_) {
    const int count = static_cast<int>(std::min<size_t>(batch_size_, rows - begin));
    if (noise) noise = DeriveSeed(*noise, begin);
    const Block batch = Run(parameters, {count, noise, /*batch=*/0, count},
                            [&](int first, Block block) { fill(begin, count, first, block); });
    for (int column = 0; column < count; ++column) {
      for (int k = 0; k < batch.rows; ++k) outputs[begin + column][k] = batch.row(k)[column];
    }
  }
  return outputs;
}

Matrix<float> Plan::Predict(std::span<const float> parameters, Feed feed, size_t rows) {
  return RunAll(parameters, rows, std::nullopt,
                [&](size_t begin, int count, int first, Block block) {
                  feed(RowRange(begin, begin + count), first, block);
                });
}

Matrix<float> Plan::Predict(std::span<const float> parameters, const EncodedRows& rows,
                            std::optional<uint64_t> noise) {
  return RunAll(parameters, rows.count, noise,
                [&](size_t begin, int count, int first, Block block) {
                  for (int row = 0; row < block.rows; ++row)
                    std::copy_n(rows.feature(first + row) + begin, count, block.row(row));
                });
}

}  // namespace accrete
