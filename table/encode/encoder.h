#ifndef ACCRETE_TABLE_ENCODE_ENCODER_H_
#define ACCRETE_TABLE_ENCODE_ENCODER_H_

#include "absl/status/status.h"
#include "accrete/v1/table.pb.h"
#include "base/matrix.h"
#include "table/table.h"

namespace accrete {

// Computes the encoder's features for the given rows.
Matrix<float> Encode(const v1::Encoder& encoder, const Table& table, Rows rows);

float LookUp(const v1::Feature::Lookup& lookup, double cell);

// InvalidArgument: a stored encoder does not fit the schema, so Encode would not be safe.
absl::Status CheckEncoder(const v1::Encoder& encoder, const v1::Schema& schema);

// Appends a feature of `column`, for the caller to give a kind.
v1::Feature& AddFeature(v1::Encoder& encoder, int column);

// The cells of `rows` that are not gaps, in ascending order.
std::vector<double> SortedNumbers(std::span<const double> cells, Rows rows);

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_ENCODER_H_
