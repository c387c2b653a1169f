#include "subnetworks/training/trainer.h"

#include <algorithm>
#include <cmath>

#include "base/status.h"
#include "subnetworks/training/boosted_trees.h"
#include "subnetworks/training/estimates.h"
#include "subnetworks/training/extra_trees.h"
#include "subnetworks/training/given_predictions.h"
#include "subnetworks/training/net_trainer.h"

namespace accrete {

absl::StatusOr<v1::Link> ChooseLink(const v1::Builder& builder, const FoldInputs& inputs) {
  v1::Link link;
  if (!builder.log_link()) return link;
  const Dataset& dataset = inputs.dataset();
  if (!HasPositiveLabel(dataset))
    return BadInput("log_link needs a numeric label that is never negative; leave it out");
  double highest = dataset.head.mean();
  for (const Row row : inputs.training) highest = std::max(highest, dataset.targets.labels[row]);
  // An exponential would magnify a net's extrapolation without bound.
  link.mutable_log()->set_ceiling(std::log(1.5 * highest / dataset.head.mean()));
  return link;
}

void FillStore(const v1::Builder& builder, const FoldInputs& inputs) {
  if (builder.has_predictions()) return;
  FeatureStore& store = inputs.store;
  store.Texts(inputs.training);
  if (builder.has_net()) store.Scaled();
  if (builder.net().ranks()) store.Ranked();
  if (builder.net().arithmetic() > 0) store.Binned(v1::TreeFeatures().bins());
  if (builder.has_boosted_trees()) store.Binned(builder.boosted_trees().features().bins());
  if (builder.has_extra_trees()) store.Binned(builder.extra_trees().features().bins());
}

absl::StatusOr<std::unique_ptr<Trainer>> StartTraining(const v1::Builder& builder,
                                                       const FoldInputs& inputs) {
  ASSIGN_OR_RETURN(const v1::Link link, ChooseLink(builder, inputs));
  switch (builder.family_case()) {
    case v1::Builder::kNet:
      return StartNet(builder.net(), link, inputs);
    case v1::Builder::kBoostedTrees:
      return StartBoostedTrees(builder.boosted_trees(), link, inputs);
    case v1::Builder::kExtraTrees:
      return StartExtraTrees(builder.extra_trees(), inputs);
    case v1::Builder::kPredictions:
      return StartGivenPredictions(builder, inputs);
    case v1::Builder::FAMILY_NOT_SET:
      break;
  }
  return BadInput("this worker does not know the builder's family; upgrade it");
}

v1::Steps MakeSteps(double taken, double kept) {
  v1::Steps steps;
  steps.set_taken(std::llround(taken));
  steps.set_kept(std::llround(kept));
  return steps;
}

}  // namespace accrete
