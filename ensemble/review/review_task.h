#ifndef ACCRETE_ENSEMBLE_REVIEW_REVIEW_TASK_H_
#define ACCRETE_ENSEMBLE_REVIEW_REVIEW_TASK_H_

#include "absl/status/statusor.h"
#include "accrete/v1/task.pb.h"
#include "ensemble/mixing/inputs.h"
#include "table/dataset.h"

namespace accrete {

// Reviews an ensemble on a job's held-out rows, each as the fold that held it out sees it.
// InvalidArgument: the task does not fit the data set.
absl::StatusOr<v1::Review> RunReview(const v1::ReviewTask& task, const Dataset& dataset,
                                     const BlobFetcher& fetch);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_REVIEW_REVIEW_TASK_H_
