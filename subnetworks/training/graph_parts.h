#ifndef ACCRETE_SUBNETWORKS_TRAINING_GRAPH_PARTS_H_
#define ACCRETE_SUBNETWORKS_TRAINING_GRAPH_PARTS_H_

// Adds layers to a graph.

#include <string>
#include <vector>

#include "accrete/v1/subnetwork.pb.h"
#include "table/encode/net_inputs.h"

namespace accrete {

v1::Layer& AddLayer(v1::Graph& graph, const std::string& name,
                    const std::vector<std::string>& inputs);
// The name of its last layer.
std::string Newest(const v1::Graph& graph);
// One that reads that.
v1::Layer& Stack(v1::Graph& graph, const std::string& name);

void AddInput(v1::Graph& graph, const std::string& name, int first, int width);
// `offset` is the place of its inputs' first value among the model's.
void AddInput(v1::Graph& graph, const std::string& name, const NetInputs::Tensor& tensor,
              int offset = 0);

// With a stride and a dilation of 1, and weights that suit a ReLU.
v1::ConvolutionLayer& StackConvolution(v1::Graph& graph, const std::string& name, int filters,
                                       int size);
void StackBatchNorm(v1::Graph& graph, const std::string& name);
void StackRelu(v1::Graph& graph, const std::string& name);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_GRAPH_PARTS_H_
