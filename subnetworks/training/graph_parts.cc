#include "subnetworks/training/graph_parts.h"

#include "table/encode/processors.h"

namespace accrete {

v1::Layer& AddLayer(v1::Graph& graph, const std::string& name,
                    const std::vector<std::string>& inputs) {
  v1::Layer& layer = *graph.add_layers();
  layer.set_name(name);
  layer.mutable_inputs()->Assign(inputs.begin(), inputs.end());
  return layer;
}

std::string Newest(const v1::Graph& graph) { return graph.layers().rbegin()->name(); }

v1::Layer& Stack(v1::Graph& graph, const std::string& name) {
  return AddLayer(graph, name, {Newest(graph)});
}

void AddInput(v1::Graph& graph, const std::string& name, int first, int width) {
  v1::InputLayer& input = *AddLayer(graph, name, {}).mutable_input();
  input.set_first(first);
  input.set_width(width);
}

void AddInput(v1::Graph& graph, const std::string& name, const NetInputs::Tensor& tensor,
              int offset) {
  AddInput(graph, name, offset + tensor.first, CountValues(tensor.grid));
  *graph.mutable_layers()->rbegin()->mutable_input()->mutable_grid() = tensor.grid;
}

v1::ConvolutionLayer& StackConvolution(v1::Graph& graph, const std::string& name, int filters,
                                       int size) {
  v1::ConvolutionLayer& convolution = *Stack(graph, name).mutable_convolution();
  convolution.set_filters(filters);
  convolution.set_size(size);
  convolution.set_stride(1);
  convolution.set_dilation(1);
  convolution.set_initializer(v1::DenseLayer::HE_NORMAL);
  return convolution;
}

void StackBatchNorm(v1::Graph& graph, const std::string& name) {
  Stack(graph, name).mutable_batch_norm()->set_epsilon(v1::LayerSpec::Norm().epsilon());
}

void StackRelu(v1::Graph& graph, const std::string& name) {
  Stack(graph, name).mutable_activation()->set_function(v1::DenseLayer::RELU);
}

}  // namespace accrete
