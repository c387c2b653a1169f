#ifndef ACCRETE_ENSEMBLE_ONNX_GRAPH_H_
#define ACCRETE_ENSEMBLE_ONNX_GRAPH_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"

namespace onnx {
class ModelProto;
}

namespace accrete::to_onnx {

using Integers = std::vector<int64_t>;
using Floats = std::vector<float>;
using Doubles = std::vector<double>;
using Strings = std::vector<std::string>;
using Attributes = std::map<std::string, std::variant<int64_t, float, Integers, Floats, Strings>>;

Doubles ToDoubles(const auto& values) { return Doubles(values.begin(), values.end()); }

// As ONNX numbers them.
enum class Type { kFloat = 1, kInteger = 7, kString = 8, kBool = 9, kDouble = 11 };

class Graph;

// A value in a graph. Operations on it add nodes to that graph, and broadcast as in NumPy.
struct Tensor {
  // Of this and then `more`.
  Tensor Op(const std::string& type, const std::vector<Tensor>& more = {},
            const Attributes& attributes = {}) const;
  Tensor As(Type type) const;

  // These take a tensor of doubles.
  Tensor Op(const std::string& type, double other) const;
  Tensor Clip(double low, double high) const;
  Tensor IsNumber() const;

  // These take a matrix with a row for each example.
  Tensor Columns(const Integers& places) const;
  Tensor Columns(int64_t first, int64_t count) const;
  // It drops the second dimension.
  Tensor Column(int64_t place) const;
  // Keeps the first dimension, and gives the rest this shape.
  Tensor Reshape(Integers shape) const;

  Graph* graph = nullptr;
  std::string name;
};

inline Tensor operator+(const Tensor& left, const Tensor& right) { return left.Op("Add", {right}); }
inline Tensor operator-(const Tensor& left, const Tensor& right) { return left.Op("Sub", {right}); }
inline Tensor operator*(const Tensor& left, const Tensor& right) { return left.Op("Mul", {right}); }
inline Tensor operator/(const Tensor& left, const Tensor& right) { return left.Op("Div", {right}); }
inline Tensor operator+(const Tensor& left, double right) { return left.Op("Add", right); }
inline Tensor operator*(const Tensor& left, double right) { return left.Op("Mul", right); }

Tensor Where(const Tensor& condition, const Tensor& then, const Tensor& otherwise);
Tensor Where(const Tensor& condition, const Tensor& then, double otherwise);
// Matrices side by side.
Tensor Concat(const std::vector<Tensor>& parts);

// An ONNX model that is being written.
class Graph {
 public:
  // Those of its inputs. No other value gets one of them.
  explicit Graph(Strings reserved_names);
  ~Graph();

  // One value for each example.
  Tensor AddInput(const std::string& name, Type type);
  // `width` values for each example, or without one a single value.
  void AddOutput(std::string name, const Tensor& value, Type type, int64_t width = 0);
  void AddMetadata(const std::string& key, const std::string& value);

  // Without a shape, a list.
  template <typename T>
  Tensor Constant(const std::vector<T>& values, const Integers& shape = {});
  // A number without dimensions.
  Tensor Scalar(double value);
  Tensor Index(int64_t value);

  // Its first output of `outputs`.
  Tensor AddNode(const std::string& type, const std::vector<Tensor>& inputs,
                 const Attributes& attributes, int outputs = 1);

  // InvalidArgument: it is larger than the format allows.
  absl::StatusOr<std::string> Serialize() const;

 private:
  std::string Free(std::string name) const;
  std::string NextName();
  template <typename T>
  Tensor AddConstant(const std::vector<T>& values, const Integers& shape);

  Strings reserved_names_;
  int64_t values_ = 0;
  std::map<std::string, Tensor> scalars_;
  std::unique_ptr<onnx::ModelProto> model_;
};

}  // namespace accrete::to_onnx

#endif  // ACCRETE_ENSEMBLE_ONNX_GRAPH_H_
