#ifndef ACCRETE_SUBNETWORKS_TRAINING_CONVOLUTIONS_H_
#define ACCRETE_SUBNETWORKS_TRAINING_CONVOLUTIONS_H_

// The branches through which a perceptron reads images and sequences. Each goes on from the graph's
// newest layer, and starts its layers' names with `prefix`.

#include <string>

#include "accrete/v1/spec.pb.h"

namespace accrete {

// Stages that shrink `grid`, as long as it has several positions.
void StackStages(const v1::ConvolutionsSpec& spec, v1::Grid grid, const std::string& prefix,
                 v1::Graph& graph);

// Gated causal stages that keep a sequence's length. Each reaches twice as far back as the last.
void StackCausalStages(const v1::ConvolutionsSpec& spec, const std::string& prefix,
                       v1::Graph& graph);

// Each channel's maximum and mean over all positions.
void StackSummary(const std::string& prefix, v1::Graph& graph);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_CONVOLUTIONS_H_
