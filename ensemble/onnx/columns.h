#ifndef ACCRETE_ENSEMBLE_ONNX_COLUMNS_H_
#define ACCRETE_ENSEMBLE_ONNX_COLUMNS_H_

#include <vector>

#include "accrete/v1/table.pb.h"
#include "ensemble/onnx/graph.h"

namespace accrete::to_onnx {

// Adds an input for each column that new rows need. Gives a matrix of doubles with the fields of
// table/fields.h, in which those of dates and text are all gaps.
Tensor AddColumns(const v1::Schema& schema, Graph& graph);

// Whether its category tells one text for a gap from another, which an input of numbers cannot.
bool HasKindsOfGap(const v1::Column& column);

}  // namespace accrete::to_onnx

#endif  // ACCRETE_ENSEMBLE_ONNX_COLUMNS_H_
