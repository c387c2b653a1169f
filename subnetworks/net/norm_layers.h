#ifndef ACCRETE_SUBNETWORKS_NET_NORM_LAYERS_H_
#define ACCRETE_SUBNETWORKS_NET_NORM_LAYERS_H_

#include <memory>

#include "subnetworks/net/layers.h"

namespace accrete {

// Null unless the layer is a batch or a layer normalisation with sound options.
std::unique_ptr<Layer> MakeNormLayer(const v1::Layer& layer, const v1::Grid& input);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_NET_NORM_LAYERS_H_
