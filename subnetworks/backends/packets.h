#ifndef ACCRETE_SUBNETWORKS_BACKENDS_PACKETS_H_
#define ACCRETE_SUBNETWORKS_BACKENDS_PACKETS_H_

// Eigen's portable vector operations, for the kernels' own use. Kernels work in whole packets, so
// a result never depends on where in memory its operands lie. They are marked `flatten`, as GCC
// would otherwise leave some single vector instructions as calls.

#include <Eigen/Core>

#include "subnetworks/backends/kernels.h"

namespace accrete::kernels {

using Eigen::internal::padd;
using Eigen::internal::pmadd;
using Eigen::internal::pmul;
using Eigen::internal::predux;
using Eigen::internal::psub;

using Packet = Eigen::internal::packet_traits<float>::type;
inline constexpr int kPacket = Eigen::internal::packet_traits<float>::size;
static_assert(kLanes % kPacket == 0);
// As many as a packet has floats. Comparing two of either gives a mask for the ?: operator.
using Integers [[gnu::vector_size(sizeof(Packet))]] = uint32_t;

static inline Packet Load(const float* from) { return Eigen::internal::ploadu<Packet>(from); }
static inline Packet Splat(float value) { return Eigen::internal::pset1<Packet>(value); }
static inline void Store(float* to, Packet packet) { Eigen::internal::pstoreu(to, packet); }

[[gnu::flatten]] static inline float Sum(const float* values, int count) {
  Packet sum = Splat(0);
  for (int i = 0; i < count; i += kPacket) sum = padd(sum, Load(values + i));
  return predux(sum);
}

[[gnu::flatten]] static inline float Dot(const float* left, const float* right, int count) {
  Packet sum = Splat(0);
  for (int i = 0; i < count; i += kPacket) sum = pmadd(Load(left + i), Load(right + i), sum);
  return predux(sum);
}

}  // namespace accrete::kernels

#endif  // ACCRETE_SUBNETWORKS_BACKENDS_PACKETS_H_
