#ifndef ACCRETE_SUBNETWORKS_FOREST_FOREST_H_
#define ACCRETE_SUBNETWORKS_FOREST_FOREST_H_

#include "absl/status/status.h"
#include "accrete/v1/subnetwork.pb.h"
#include "base/blob.h"
#include "base/matrix.h"
#include "subnetworks/encoded_rows.h"

namespace accrete {

// Trees as flat arrays, which may lie in a mapped file.
struct Forest {
  v1::Forest trees;
  Blob nodes;  // Of kernels::Node.
  // For each node, the upper half of a float: the training weight that reached it. Boosting weighs
  // rows by the loss's curvature too.
  Blob covers;
  Blob leaf_values;  // Floats, if leaves hold several.
};

// InvalidArgument: a walk through a stored forest could leave its arrays, or never end.
absl::Status CheckForest(const Forest& forest, int features, int outputs);

// The outputs for each row, from a forest that has passed CheckForest.
Matrix<float> PredictForest(const Forest& forest, const EncodedRows& rows, int outputs);
// The same from a row of features for each example.
Matrix<float> PredictForest(const Forest& forest, const Matrix<float>& features, int outputs);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_FOREST_FOREST_H_
