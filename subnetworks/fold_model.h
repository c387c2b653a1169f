#ifndef ACCRETE_SUBNETWORKS_FOLD_MODEL_H_
#define ACCRETE_SUBNETWORKS_FOLD_MODEL_H_

#include "absl/status/statusor.h"
#include "accrete/v1/subnetwork.pb.h"
#include "base/matrix.h"
#include "table/table.h"

namespace accrete {

// InvalidArgument: a stored model does not turn this schema into `width` logits.
absl::Status CheckFoldModel(const v1::FoldModel& model, const v1::Schema& schema, int width);

// The logits of the given rows, from a model that has passed CheckFoldModel.
absl::StatusOr<Matrix<float>> PredictLogits(const v1::FoldModel& model, const Table& table,
                                            Rows rows, int width);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_FOLD_MODEL_H_
