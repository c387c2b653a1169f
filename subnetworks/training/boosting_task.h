#ifndef ACCRETE_SUBNETWORKS_TRAINING_BOOSTING_TASK_H_
#define ACCRETE_SUBNETWORKS_TRAINING_BOOSTING_TASK_H_

#include <span>

#include "accrete/v1/subnetwork.pb.h"
#include "subnetworks/training/booster.h"
#include "table/dataset.h"
#include "table/encode/feature_list.h"

namespace accrete {

// What a booster is to learn, in accrete's terms. All of it is borrowed.
struct BoostingTask {
  const Dataset& dataset;
  const v1::Head& head;  // To train under.
  const FeatureList& features;
  Rows training;
  Rows watched;
  int bins = 0;
  v1::Link link;
};

// Adds the objective that suits the head to `options`.
absl::StatusOr<Booster> StartBooster(const BoostingTask& task, Booster::Options options);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_BOOSTING_TASK_H_
