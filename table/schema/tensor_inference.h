#ifndef ACCRETE_TABLE_SCHEMA_TENSOR_INFERENCE_H_
#define ACCRETE_TABLE_SCHEMA_TENSOR_INFERENCE_H_

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"
#include "table/schema/tensor_values.h"

namespace accrete {

// Whether they are sets of codes, such as the items in a basket, which are learned as text: short
// lists of differing lengths, with whole numbers of which none comes twice.
bool AreSetsOfCodes(const TensorValues& values);

// A column's name, type and shape, by the rules in docs/tensors.md unless `given` says otherwise.
// It has no shape if all cells are gaps. InvalidArgument: `given` contradicts itself or the cells.
absl::StatusOr<v1::Column> InferTensorColumn(const TensorValues& values,
                                             const v1::ColumnSpec& given);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_TENSOR_INFERENCE_H_
