#ifndef ACCRETE_ENSEMBLE_ONNX_NET_H_
#define ACCRETE_ENSEMBLE_ONNX_NET_H_

#include <span>

#include "ensemble/onnx/graph.h"
#include "subnetworks/fold_model.h"

namespace accrete::to_onnx {

// The net's outputs side by side, as floats. It has compiled, and its inputs are the columns of
// `features` at `places`.
Tensor AddNet(const Net& net, const Tensor& features, std::span<const int> places);

}  // namespace accrete::to_onnx

#endif  // ACCRETE_ENSEMBLE_ONNX_NET_H_
