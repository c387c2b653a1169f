#ifndef ACCRETE_ENSEMBLE_ONNX_INTERVALS_H_
#define ACCRETE_ENSEMBLE_ONNX_INTERVALS_H_

#include <vector>

#include "ensemble/onnx/graph.h"

namespace accrete::to_onnx {

// Finds each value of a matrix among its own column's ascending bounds. ONNX has no search, so this
// unrolls a binary one, for all columns at once.
class Intervals {
 public:
  Intervals(const Tensor& values, const std::vector<Doubles>& bounds);

  // How many bounds are below each value, as doubles. Those of NaN are 0.
  Tensor Count() const;
  // Picks by that count. Each column has one more choice than bounds.
  Tensor Pick(const std::vector<Doubles>& choices) const;

 private:
  Tensor starts_;  // Of each column's choices, when they lie end to end.
  Tensor places_;
};

// A column's value for each of its ascending keys.
struct Mapping {
  Doubles keys;
  Doubles values;
};
// Looks up each column of a matrix in its own mapping.
Tensor Map(const Tensor& keys, const std::vector<Mapping>& mappings, double otherwise);

}  // namespace accrete::to_onnx

#endif  // ACCRETE_ENSEMBLE_ONNX_INTERVALS_H_
