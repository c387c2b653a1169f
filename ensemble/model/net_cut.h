#ifndef ACCRETE_ENSEMBLE_MODEL_NET_CUT_H_
#define ACCRETE_ENSEMBLE_MODEL_NET_CUT_H_

#include <string>

#include "subnetworks/net/sound_net.h"

namespace accrete {

// Whether the graph has this layer, and a dense layer or a convolution leads to it or is it.
bool HasLearned(const v1::Graph& graph, const std::string& layer);

// What the last dense layer or convolution on the way to the first output reads. Empty if there is
// none.
std::string LayerUnderOutput(const v1::Graph& graph);

// What the first dense layer that a convolution leads to reads. Empty if there is none.
std::string LayerAfterConvolutions(const v1::Graph& graph);

// Only the layers, parameters and features that `layer` needs, which is one of the net's and
// becomes the only output.
SoundNet CutNet(const SoundNet& whole, const std::string& layer);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MODEL_NET_CUT_H_
