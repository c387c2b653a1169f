#include "ensemble/onnx/graph.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <climits>
#include <numeric>
#include <type_traits>
#include <utility>

#include "base/status.h"
#include "base/text.h"

namespace accrete::to_onnx {
namespace {

// Those of ONNX 1.12, so that runtimes from 2022 on can load it.
constexpr int kFileVersion = 8;
constexpr int kOperatorVersion = 17;
constexpr int kMlOperatorVersion = 3;
constexpr const char* kMlDomain = "ai.onnx.ml";

struct AttributeWriter {
  void operator()(int64_t value) const {
    out.set_type(onnx::AttributeProto::INT);
    out.set_i(value);
  }
  void operator()(float value) const {
    out.set_type(onnx::AttributeProto::FLOAT);
    out.set_f(value);
  }
  void operator()(const Integers& values) const {
    out.set_type(onnx::AttributeProto::INTS);
    out.mutable_ints()->Add(values.begin(), values.end());
  }
  void operator()(const Floats& values) const {
    out.set_type(onnx::AttributeProto::FLOATS);
    out.mutable_floats()->Add(values.begin(), values.end());
  }
  void operator()(const Strings& values) const {
    out.set_type(onnx::AttributeProto::STRINGS);
    out.mutable_strings()->Add(values.begin(), values.end());
  }

  onnx::AttributeProto& out;
};

void Describe(const std::string& name, Type type, int64_t width, onnx::ValueInfoProto& value) {
  value.set_name(name);
  onnx::TypeProto::Tensor& tensor = *value.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(static_cast<int>(type));
  tensor.mutable_shape()->add_dim()->set_dim_param("rows");
  if (width > 0) tensor.mutable_shape()->add_dim()->set_dim_value(width);
}

}  // namespace

Tensor Tensor::Op(const std::string& type, const std::vector<Tensor>& more,
                  const Attributes& attributes) const {
  std::vector<Tensor> inputs = {*this};
  inputs.insert(inputs.end(), more.begin(), more.end());
  return graph->AddNode(type, inputs, attributes);
}

Tensor Tensor::Op(const std::string& type, double other) const {
  return Op(type, {graph->Scalar(other)});
}

Tensor Tensor::As(Type type) const { return Op("Cast", {}, {{"to", static_cast<int64_t>(type)}}); }

Tensor Tensor::Clip(double low, double high) const {
  return Op("Clip", {graph->Scalar(low), graph->Scalar(high)});
}

// Older runtimes have IsNaN for floats alone.
Tensor Tensor::IsNumber() const { return Op("Equal", {*this}); }

Tensor Tensor::Columns(const Integers& places) const {
  return Op("Gather", {graph->Constant(places)}, {{"axis", 1}});
}

Tensor Tensor::Columns(int64_t first, int64_t count) const {
  Integers places(count);
  std::iota(places.begin(), places.end(), first);
  return Columns(places);
}

Tensor Tensor::Column(int64_t place) const {
  return Op("Gather", {graph->Index(place)}, {{"axis", 1}});
}

Tensor Tensor::Reshape(Integers shape) const {
  shape.insert(shape.begin(), 0);
  return Op("Reshape", {graph->Constant(shape)});
}

Tensor Where(const Tensor& condition, const Tensor& then, const Tensor& otherwise) {
  return condition.Op("Where", {then, otherwise});
}

Tensor Where(const Tensor& condition, const Tensor& then, double otherwise) {
  return Where(condition, then, then.graph->Scalar(otherwise));
}

Tensor Concat(const std::vector<Tensor>& parts) {
  return parts.front().graph->AddNode("Concat", parts, {{"axis", 1}});
}

Graph::Graph(Strings reserved_names)
    : reserved_names_(std::move(reserved_names)), model_(std::make_unique<onnx::ModelProto>()) {
  std::ranges::sort(reserved_names_);
  model_->set_ir_version(kFileVersion);
  model_->set_producer_name("accrete");
  model_->mutable_graph()->set_name("ensemble");
  model_->add_opset_import()->set_version(kOperatorVersion);
  onnx::OperatorSetIdProto& ml = *model_->add_opset_import();
  ml.set_domain(kMlDomain);
  ml.set_version(kMlOperatorVersion);
}

Graph::~Graph() = default;

std::string Graph::Free(std::string name) const {
  while (std::ranges::binary_search(reserved_names_, name)) name += '_';
  return name;
}

std::string Graph::NextName() { return Free(absl::StrCat("t", values_++)); }

Tensor Graph::AddInput(const std::string& name, Type type) {
  Describe(name, type, 0, *model_->mutable_graph()->add_input());
  return {this, name};
}

void Graph::AddOutput(std::string name, const Tensor& value, Type type, int64_t width) {
  name = Free(std::move(name));
  value.Op("Identity");
  model_->mutable_graph()->mutable_node()->rbegin()->set_output(0, name);
  Describe(name, type, width, *model_->mutable_graph()->add_output());
}

void Graph::AddMetadata(const std::string& key, const std::string& value) {
  onnx::StringStringEntryProto& entry = *model_->add_metadata_props();
  entry.set_key(key);
  entry.set_value(value);
}

template <typename T>
Tensor Graph::AddConstant(const std::vector<T>& values, const Integers& shape) {
  onnx::TensorProto& tensor = *model_->mutable_graph()->add_initializer();
  tensor.set_name(NextName());
  tensor.mutable_dims()->Add(shape.begin(), shape.end());
  if constexpr (std::is_same_v<T, std::string>) {
    tensor.set_data_type(onnx::TensorProto::STRING);
    tensor.mutable_string_data()->Add(values.begin(), values.end());
  } else {
    tensor.set_data_type(std::is_integral_v<T>      ? onnx::TensorProto::INT64
                         : std::is_same_v<T, float> ? onnx::TensorProto::FLOAT
                                                    : onnx::TensorProto::DOUBLE);
    tensor.set_raw_data(values.data(), values.size() * sizeof(T));
  }
  return {this, tensor.name()};
}

template <typename T>
Tensor Graph::Constant(const std::vector<T>& values, const Integers& shape) {
  return AddConstant(values, shape.empty() ? Integers{std::ssize(values)} : shape);
}
template Tensor Graph::Constant(const Integers&, const Integers&);
template Tensor Graph::Constant(const Floats&, const Integers&);
template Tensor Graph::Constant(const Doubles&, const Integers&);
template Tensor Graph::Constant(const Strings&, const Integers&);

Tensor Graph::Scalar(double value) {
  const auto [known, is_new] = scalars_.try_emplace(ExactNumber(value));
  if (is_new) known->second = AddConstant(Doubles{value}, {});
  return known->second;
}

Tensor Graph::Index(int64_t value) { return AddConstant(Integers{value}, {}); }

Tensor Graph::AddNode(const std::string& type, const std::vector<Tensor>& inputs,
                      const Attributes& attributes, int outputs) {
  onnx::NodeProto& node = *model_->mutable_graph()->add_node();
  node.set_op_type(type);
  if (type == "LabelEncoder" || type == "TreeEnsembleRegressor") node.set_domain(kMlDomain);
  for (const Tensor& input : inputs) node.add_input(input.name);
  while (node.output_size() < outputs) node.add_output(NextName());
  for (const auto& [name, value] : attributes) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    std::visit(AttributeWriter{attribute}, value);
  }
  return {this, node.output(0)};
}

absl::StatusOr<std::string> Graph::Serialize() const {
  if (model_->ByteSizeLong() < INT_MAX) return model_->SerializeAsString();
  return BadInput("as ONNX the model would take ", model_->ByteSizeLong() / 1'000'000,
                  " MB, and the format ends at 2,147; fit a smaller one, with --max-size 100MB");
}

}  // namespace accrete::to_onnx
