#ifndef ACCRETE_PROTO_RPC_PARAMETERS_H_
#define ACCRETE_PROTO_RPC_PARAMETERS_H_

#include <cstddef>

// What parameter servers and their replicas agree on, besides parameters.proto.

namespace accrete {

// In every server's certificate. A lease pins the certificate itself.
inline constexpr const char* kParameterServerName = "accrete-ps";

// A message can hold a shard with both of its averages, or notes with two states of a whole net.
inline constexpr size_t kLargestShard = 80'000'000;
inline constexpr int kLargestShardMessage = 2'100'000'000;

}  // namespace accrete

#endif  // ACCRETE_PROTO_RPC_PARAMETERS_H_
