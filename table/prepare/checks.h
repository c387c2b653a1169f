#ifndef ACCRETE_TABLE_PREPARE_CHECKS_H_
#define ACCRETE_TABLE_PREPARE_CHECKS_H_

#include "absl/status/status.h"
#include "table/dataset.h"
#include "table/read/text_table.h"

namespace accrete {

// InvalidArgument: the split leaves a head no label to train on, or none to be scored by.
absl::Status CheckHeadsAreOnBothSides(const Dataset& dataset);

// InvalidArgument: a label's cells spell tensors, which would each be taken for a class.
absl::Status CheckClassesAreNoTensors(const Dataset& dataset);

// A spec's `debug`, for one of the data set's files. InvalidArgument, with its place: a column of
// numbers or a numeric label has a gap or an infinity.
absl::Status RefuseNonFinite(const TextTable& text, const Dataset& dataset);

}  // namespace accrete

#endif  // ACCRETE_TABLE_PREPARE_CHECKS_H_
