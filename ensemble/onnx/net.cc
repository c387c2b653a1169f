#include "ensemble/onnx/net.h"

#include <map>
#include <numbers>
#include <string>
#include <vector>

#include "subnetworks/net/graph_measure.h"

namespace accrete::to_onnx {
namespace {

// Hands out a net's parameters in the order in which they are stored.
class Parameters {
 public:
  Parameters(std::span<const float> values, Graph& graph) : rest_(values), graph_(graph) {}

  void MoveTo(Floats& list, int64_t count) {
    list.insert(list.end(), rest_.begin(), rest_.begin() + count);
    rest_ = rest_.subspan(count);
  }
  Tensor Take(int64_t count) {
    Floats list;
    MoveTo(list, count);
    return graph_.Constant(list);
  }
  Tensor Take(int64_t rows, int64_t columns) {
    Floats list;
    MoveTo(list, rows * columns);
    return graph_.Constant(list, {rows, columns});
  }

 private:
  std::span<const float> rest_;
  Graph& graph_;
};

Tensor Activate(v1::DenseLayer::Activation function, const Tensor& input) {
  switch (function) {
    case v1::DenseLayer::RELU:
      return input.Op("Relu");
    case v1::DenseLayer::SILU:
      return input * input.Op("Sigmoid");
    case v1::DenseLayer::TANH:
      return input.Op("Tanh");
    case v1::DenseLayer::SIGMOID:
      return input.Op("Sigmoid");
    default:
      return input;
  }
}

Tensor Periodic(const v1::PeriodicLayer& layer, const Tensor& input, int64_t inputs,
                Parameters& parameters) {
  const int64_t waves = layer.frequencies();
  const int64_t width = layer.width();
  Floats weights;
  Floats biases;
  Floats frequencies;
  Floats phases;
  for (int64_t i = 0; i < inputs; ++i) {
    parameters.MoveTo(weights, width * waves);
    parameters.MoveTo(biases, width);
    parameters.MoveTo(frequencies, waves);
    parameters.MoveTo(phases, waves);
  }
  for (Floats* turns : {&frequencies, &phases}) {
    for (float& turn : *turns) turn *= 2 * std::numbers::pi_v<float>;
  }
  // With the inputs first and the examples last, one product serves them all.
  Graph& graph = *input.graph;
  const Tensor by_input =
      input.Reshape({inputs, 1}).Op("Transpose", {}, {{"perm", Integers{1, 2, 0}}});
  const Tensor angles = by_input * graph.Constant(frequencies, {inputs, waves, 1}) +
                        graph.Constant(phases, {inputs, waves, 1});
  const Tensor mixed =
      graph.Constant(weights, {inputs, width, waves}).Op("MatMul", {angles.Op("Cos")});
  return mixed.Op("Transpose", {}, {{"perm", Integers{2, 0, 1}}}).Reshape({inputs * width}) +
         graph.Constant(biases);
}

Tensor Embed(const v1::EmbeddingLayer& layer, const Tensor& input, Parameters& parameters) {
  Integers starts;
  int64_t entries = 0;
  for (const int size : layer.sizes()) starts.push_back(std::exchange(entries, entries + size));
  const Tensor places = input.As(Type::kInteger) + input.graph->Constant(starts);
  return parameters.Take(entries, layer.width())
      .Op("Gather", {places})
      .Reshape({int64_t{layer.sizes_size()} * layer.width()});
}

// `width` is that of the first input. The braces around parameters keep them in order.
Tensor AddLayer(const v1::Layer& layer, const std::vector<Tensor>& inputs, int64_t width,
                Parameters& parameters) {
  const Tensor& input = inputs.front();
  switch (layer.kind_case()) {
    case v1::Layer::kDense: {
      const int64_t units = layer.dense().units();
      return Activate(layer.dense().activation(),
                      input.Op("Gemm", {parameters.Take(units, width), parameters.Take(units)},
                               {{"transB", 1}}));
    }
    case v1::Layer::kActivation:
      return Activate(layer.activation().function(), input);
    case v1::Layer::kScale:
      return input * parameters.Take(width);
    case v1::Layer::kPeriodic:
      return Periodic(layer.periodic(), input, width, parameters);
    case v1::Layer::kEmbedding:
      return Embed(layer.embedding(), input, parameters);
    case v1::Layer::kBatchNorm:
      return input.Op("BatchNormalization",
                      {parameters.Take(width), parameters.Take(width), parameters.Take(width),
                       parameters.Take(width)},
                      {{"epsilon", static_cast<float>(layer.batch_norm().epsilon())}});
    case v1::Layer::kLayerNorm:
      return input.Op("LayerNormalization", {parameters.Take(width), parameters.Take(width)},
                      {{"epsilon", static_cast<float>(layer.layer_norm().epsilon())}});
    case v1::Layer::kAdd:
      return input.graph->AddNode("Sum", inputs, {});
    default:
      return Concat(inputs);
  }
}

}  // namespace

Tensor AddNet(const Net& net, const Tensor& features, std::span<const int> places) {
  Parameters parameters(net.parameters.As<float>(), *features.graph);
  std::map<std::string, Tensor> values;
  // It compiled when the model was loaded.
  const GraphMeasure measure = *GraphMeasure::Of(net.graph);
  for (const v1::Layer& layer : net.graph.layers()) {
    std::vector<Tensor> inputs;
    for (const std::string& name : layer.inputs()) inputs.push_back(values[name]);
    if (layer.has_input()) {
      const std::span<const int> own = places.subspan(layer.input().first(), layer.input().width());
      values[layer.name()] = features.Columns(Integers(own.begin(), own.end()));
    } else {
      const int width = measure.GridAfter(layer.inputs(0)).channels();
      values[layer.name()] = AddLayer(layer, inputs, width, parameters);
    }
  }
  std::vector<Tensor> outputs;
  for (const v1::Graph::Output& output : net.graph.outputs())
    outputs.push_back(values[output.layer()]);
  return Concat(outputs);
}

}  // namespace accrete::to_onnx
