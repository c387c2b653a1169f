#ifndef ACCRETE_SUBNETWORKS_TRAINING_GIVEN_PREDICTIONS_H_
#define ACCRETE_SUBNETWORKS_TRAINING_GIVEN_PREDICTIONS_H_

#include <memory>

#include "subnetworks/training/trainer.h"

namespace accrete {

// The family that trains nothing. Its model is a net of one input layer, whose features turn
// columns of predictions into logits. See StartTraining.
absl::StatusOr<std::unique_ptr<Trainer>> StartGivenPredictions(const v1::Builder& builder,
                                                               const FoldInputs& inputs);

// The places in the schema of the columns that such a builder reads, in the order of the logits.
// InvalidArgument: the data set lacks some.
absl::StatusOr<std::vector<int>> FindPredictions(const v1::Builder& builder,
                                                 const v1::Schema& schema, const v1::Head& head);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_GIVEN_PREDICTIONS_H_
