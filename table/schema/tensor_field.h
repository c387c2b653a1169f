#ifndef ACCRETE_TABLE_SCHEMA_TENSOR_FIELD_H_
#define ACCRETE_TABLE_SCHEMA_TENSOR_FIELD_H_

#include <string>

#include "absl/status/statusor.h"
#include "accrete/v1/table.pb.h"
#include "base/blob.h"
#include "table/schema/tensor_values.h"

namespace accrete {

// The one field of a tensor column. Flat lists are folded into its shape, images are resized and
// made grey or coloured, and a sequence loses the steps at its end that are all NaN.
// InvalidArgument, with its place: a cell cannot be made to suit the column.
absl::StatusOr<Blob> MakeTensorField(const v1::Column& column, const TensorValues& values);

// What to tell the user about images of other sizes than the column's, if there are any.
std::string DescribeResizing(const v1::Column& column, const TensorValues& values);

// Sets the column's means and deviations from these rows of its field. A channel that never varies
// gets a deviation of 1.
void MeasureMoments(const Blob& field, Rows rows, v1::Column& column);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_TENSOR_FIELD_H_
