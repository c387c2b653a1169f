#ifndef ACCRETE_SUBNETWORKS_FOREST_FOREST_H_
#define ACCRETE_SUBNETWORKS_FOREST_FOREST_H_

#include "absl/status/status.h"
#include "accrete/v1/subnetwork.pb.h"
#include "base/matrix.h"

namespace accrete {

// InvalidArgument: a walk through a stored forest could leave its arrays, or never end.
absl::Status CheckForest(const v1::Forest& forest, int features, int outputs);

// The logits of each row, from a forest that has passed CheckForest.
Matrix<float> PredictForest(const v1::Forest& forest, const Matrix<float>& features, int outputs);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_FOREST_FOREST_H_
