#ifndef ACCRETE_TABLE_ENCODE_TENSOR_FEATURES_H_
#define ACCRETE_TABLE_ENCODE_TENSOR_FEATURES_H_

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"

namespace accrete {

using ProcessorSpecs = google::protobuf::RepeatedPtrField<v1::ProcessorSpec>;

// What a net reads of a tensor column. Unless it is to be `raw`, or the processors scale it
// themselves, it is standardised by the column's moments. Those that move positions pass over a
// vector. InvalidArgument, with its place: a processor does not suit the column.
absl::StatusOr<v1::Feature::Tensor> MakeTensorFeature(const v1::Column& column,
                                                      const ProcessorSpecs& specs, bool raw);

// Whether each step of its output comes from that step of the cell alone.
bool KeepsStepsApart(const v1::Feature::Tensor& feature);

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_TENSOR_FEATURES_H_
