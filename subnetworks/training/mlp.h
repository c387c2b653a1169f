#ifndef ACCRETE_SUBNETWORKS_TRAINING_MLP_H_
#define ACCRETE_SUBNETWORKS_TRAINING_MLP_H_

#include "accrete/v1/spec.pb.h"
#include "accrete/v1/subnetwork.pb.h"
#include "table/encode/net_inputs.h"

namespace accrete {

// The graph of the perceptron that `recipe` describes, from these inputs to the head's logits.
v1::Graph BuildMlp(const v1::NetRecipe& recipe, const NetInputs& inputs, const v1::Head& head);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_MLP_H_
