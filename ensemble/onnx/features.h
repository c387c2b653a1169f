#ifndef ACCRETE_ENSEMBLE_ONNX_FEATURES_H_
#define ACCRETE_ENSEMBLE_ONNX_FEATURES_H_

#include <vector>

#include "accrete/v1/table.pb.h"
#include "ensemble/onnx/graph.h"

namespace accrete::to_onnx {

// Computes what table/encode/encoder.h does, from a matrix of fields. Gives a matrix of floats,
// with a column for each feature. None is of text.
Tensor AddFeatures(const std::vector<const v1::Feature*>& features, const Tensor& fields);

}  // namespace accrete::to_onnx

#endif  // ACCRETE_ENSEMBLE_ONNX_FEATURES_H_
