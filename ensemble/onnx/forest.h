#ifndef ACCRETE_ENSEMBLE_ONNX_FOREST_H_
#define ACCRETE_ENSEMBLE_ONNX_FOREST_H_

#include <span>

#include "ensemble/onnx/graph.h"
#include "subnetworks/forest/forest.h"

namespace accrete::to_onnx {

// The forest's outputs, as floats. It has passed CheckForest, and its features are the columns of
// `features` at `places`.
Tensor AddForest(const Forest& forest, const Tensor& features, std::span<const int> places,
                 int outputs);

}  // namespace accrete::to_onnx

#endif  // ACCRETE_ENSEMBLE_ONNX_FOREST_H_
