#ifndef ACCRETE_SUBNETWORKS_NET_CAUSALITY_H_
#define ACCRETE_SUBNETWORKS_NET_CAUSALITY_H_

#include <string>

#include "accrete/v1/subnetwork.pb.h"

namespace accrete {

// Whether that layer gives a sequence as long as its input's, whose step t depends on no later step
// of any sequence at prediction time. In training, batch normalisation sees the moments of all.
bool IsCausal(const v1::Graph& graph, const std::string& layer);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_NET_CAUSALITY_H_
