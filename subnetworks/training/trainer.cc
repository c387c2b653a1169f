#include "subnetworks/training/trainer.h"

#include "base/status.h"
#include "subnetworks/training/boosted_trees.h"
#include "subnetworks/training/net_trainer.h"

namespace accrete {

absl::StatusOr<std::unique_ptr<Trainer>> StartTraining(const v1::Builder& builder,
                                                       const FoldInputs& inputs) {
  switch (builder.family_case()) {
    case v1::Builder::kNet:
      return StartNet(builder.net(), inputs);
    case v1::Builder::kBoostedTrees:
      return StartBoostedTrees(builder.boosted_trees(), inputs);
    case v1::Builder::FAMILY_NOT_SET:
      break;
  }
  return BadInput("this worker does not know the builder's family; upgrade it");
}

double EstimateSeconds(const v1::Builder& builder, const TableShape& shape) {
  return builder.has_net() ? EstimateNetSeconds(builder.net(), shape)
                           : EstimateBoostedTreesSeconds(builder.boosted_trees(), shape);
}

}  // namespace accrete
