#ifndef ACCRETE_SUBNETWORKS_TRAINING_MLP_H_
#define ACCRETE_SUBNETWORKS_TRAINING_MLP_H_

#include "accrete/v1/spec.pb.h"
#include "accrete/v1/subnetwork.pb.h"
#include "subnetworks/training/frozen_layers.h"
#include "table/encode/net_inputs.h"

namespace accrete {

// The graph of the perceptron that `recipe` describes, from these inputs to the head's logits.
// The features of any layers that it copies are appended to those of `inputs`.
// InvalidArgument: it cannot serve a next-step head.
absl::StatusOr<v1::Graph> BuildMlp(const v1::NetRecipe& recipe, NetInputs& inputs,
                                   const v1::Head& head, FrozenLayers& frozen);

// Adds an increasing function of `ramps` to a perceptron's logits, and appends them to its
// features.
void AddMonotonePath(const FeatureList& ramps, const v1::Head& head, v1::Graph& graph,
                     FeatureList& features);

v1::PeriodicLayer ToLayer(const v1::PeriodicSpec& spec);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_MLP_H_
