#ifndef ACCRETE_TABLE_TENSOR_LABELS_H_
#define ACCRETE_TABLE_TENSOR_LABELS_H_

// A head without labels takes them from the input column that it names: the cell's values, less
// their channel's mean and over its deviation, with gaps for padding and for what is not finite.

#include <span>

#include "absl/status/status.h"
#include "table/dataset.h"
#include "table/tensor.h"

namespace accrete {

// The most logits that a job's rows may have together, if a head lacks labels.
inline constexpr size_t kMostTensorLogits = 50'000'000;

// Gives such heads their columns and their labels, once the data set has its schema and its table.
// InvalidArgument: a column is no input or of another type, or there are too many values.
absl::Status LearnTensorLabels(Dataset& dataset);

// InvalidArgument: that many rows are past the limit above.
absl::Status CheckTensorLabelsFit(const v1::Head& head, size_t rows);

// `labels` has the width of the head, which is one that lacks labels.
void CopyTensorLabels(const v1::Head& head, const TensorCell& cell, std::span<double> labels);
// The same for all rows of a table, of which `field` has the part's column.
void FillTensorLabels(const HeadPart& part, const Table& table, size_t field, Targets& targets);

// The place of the field that such a head learns to give.
// InvalidArgument: the schema has no column of its name and shape.
absl::StatusOr<size_t> FindTensorField(const v1::Schema& schema, const v1::Head& head);

}  // namespace accrete

#endif  // ACCRETE_TABLE_TENSOR_LABELS_H_
