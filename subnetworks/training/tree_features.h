#ifndef ACCRETE_SUBNETWORKS_TRAINING_TREE_FEATURES_H_
#define ACCRETE_SUBNETWORKS_TRAINING_TREE_FEATURES_H_

// What boosted trees and extra trees have in common.

#include "subnetworks/training/trainer.h"

namespace accrete {

// The features that `options` asks for. Only the labels of the training rows are read.
// `with_monotone` is as for TreeInputOptions.
absl::StatusOr<FeatureList> FitTreeFeatures(const v1::TreeFeatures& options,
                                            const FoldInputs& inputs, bool with_monotone);

// A model that stores only those of `features` that its trees read.
FoldModel ForestModel(Forest forest, const FeatureList& features, const v1::Link& link,
                      const v1::Head& head);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_TREE_FEATURES_H_
