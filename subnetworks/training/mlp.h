#ifndef ACCRETE_SUBNETWORKS_TRAINING_MLP_H_
#define ACCRETE_SUBNETWORKS_TRAINING_MLP_H_

#include "accrete/v1/spec.pb.h"
#include "accrete/v1/subnetwork.pb.h"
#include "subnetworks/training/frozen_layers.h"
#include "table/encode/net_inputs.h"

namespace accrete {

// The graph of the perceptron that `recipe` describes, from these inputs to the head's logits.
// The features of any layers that it copies are appended to those of `inputs`.
v1::Graph BuildMlp(const v1::NetRecipe& recipe, NetInputs& inputs, const v1::Head& head,
                   FrozenLayers& frozen);

v1::PeriodicLayer ToLayer(const v1::PeriodicSpec& spec);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_MLP_H_
