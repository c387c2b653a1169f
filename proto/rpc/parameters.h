#ifndef ACCRETE_PROTO_RPC_PARAMETERS_H_
#define ACCRETE_PROTO_RPC_PARAMETERS_H_

#include <cstddef>

// What parameter servers and their replicas agree on, besides parameters.proto.

namespace accrete {

// In every server's certificate. A lease pins the certificate itself.
inline constexpr const char* kParameterServerName = "accrete-ps";

// A message can hold a shard with both of its averages.
inline constexpr size_t kLargestShard = 80'000'000;
inline constexpr int kLargestShardMessage = 1'000'000'000;

}  // namespace accrete

#endif  // ACCRETE_PROTO_RPC_PARAMETERS_H_
