#ifndef ACCRETE_SUBNETWORKS_NET_GRID_LAYERS_H_
#define ACCRETE_SUBNETWORKS_NET_GRID_LAYERS_H_

#include <memory>

#include "subnetworks/net/layers.h"

// The layers that are made for images and sequences.
// InvalidArgument: the options are wrong, or do not suit the input.

namespace accrete {

absl::StatusOr<std::unique_ptr<Layer>> MakeConvolution(const v1::ConvolutionLayer& options,
                                                       const v1::Grid& input);
absl::StatusOr<std::unique_ptr<Layer>> MakePool(const v1::PoolLayer& options,
                                                const v1::Grid& input);
absl::StatusOr<std::unique_ptr<Layer>> MakeGate(const v1::Grid& input);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_NET_GRID_LAYERS_H_
