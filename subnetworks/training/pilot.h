#ifndef ACCRETE_SUBNETWORKS_TRAINING_PILOT_H_
#define ACCRETE_SUBNETWORKS_TRAINING_PILOT_H_

#include "subnetworks/training/trainer.h"
#include "table/encode/derived_features.h"

namespace accrete {

inline constexpr size_t kMostPilotRows = 8000;

// A round grows a tree for each logit.
int PilotRounds(int logits);

// A few fast rounds of boosting on a sample of the training rows, which learn what single columns
// can tell. `features` are as FitTreeInputs makes them.
absl::StatusOr<Pilot> FlyPilot(const FeatureList& features, const FoldInputs& inputs);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_PILOT_H_
