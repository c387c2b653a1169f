#ifndef ACCRETE_ENSEMBLE_ONNX_HEADS_H_
#define ACCRETE_ENSEMBLE_ONNX_HEADS_H_

#include <string>

#include "accrete/v1/subnetwork.pb.h"
#include "accrete/v1/table.pb.h"
#include "ensemble/onnx/graph.h"

namespace accrete::to_onnx {

// What subnetworks/heads/link.h does, to a matrix of doubles.
Tensor AddLink(const v1::Link& link, const v1::Head& head, const Tensor& outputs);

// Adds one head's outputs, from its logits. `prefix` starts their names.
void AddHead(const v1::Head& head, const Tensor& logits, const std::string& prefix);

}  // namespace accrete::to_onnx

#endif  // ACCRETE_ENSEMBLE_ONNX_HEADS_H_
