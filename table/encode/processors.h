#ifndef ACCRETE_TABLE_ENCODE_PROCESSORS_H_
#define ACCRETE_TABLE_ENCODE_PROCESSORS_H_

// Runs the processors of a Tensor feature.

#include <cstdint>
#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "accrete/v1/table.pb.h"
#include "table/tensor.h"

namespace accrete {

// The grid that a processor makes of one. InvalidArgument: it does not suit that one.
absl::StatusOr<v1::Grid> GridAfter(const v1::Processor& processor, v1::Grid grid);
// The same for all of a feature's.
absl::StatusOr<v1::Grid> OutputGrid(const v1::Feature::Tensor& feature);

// The values of a feature with this output: the grid's, and then a sequence's length.
int CountValues(const v1::Grid& output);

// `cell` suits the feature's grid, and `out` has the room that CountValues says. `noise` turns the
// random processors on. After its first calls on a thread it allocates nothing.
void Process(const v1::Feature::Tensor& feature, const TensorCell& cell,
             std::optional<uint64_t> noise, std::span<float> out);

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_PROCESSORS_H_
