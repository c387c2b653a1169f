#ifndef ACCRETE_SUBNETWORKS_BACKENDS_PACKETS_H_
#define ACCRETE_SUBNETWORKS_BACKENDS_PACKETS_H_

// Eigen's portable vector operations, for the kernels' own use. Kernels work in whole packets, so
// a result never depends on where in memory its operands lie. They are marked `flatten`, as GCC
// would otherwise leave some single vector instructions as calls.

#include <Eigen/Core>
#include <cstring>
#include <type_traits>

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

static inline Integers LoadIntegers(const int* from) {
  Integers integers;
  std::memcpy(&integers, from, sizeof(integers));
  return integers;
}

// The values of the examples that are long enough to have this position, and zeros for the others.
static inline Packet Within(Integers lengths, int position, Packet values) {
  return lengths > static_cast<uint32_t>(position) ? values : Splat(0);
}

// A tile's sums, one row of the right factor and one broadcast must fit in the vector registers.
inline constexpr int kTileRows = 6;
inline constexpr int kTilePackets = kPacket == 16 ? 4 : 2;

// Covers `columns` with the widest tiles that fit. `visit` gets the packets of each, as a constant,
// and its first column.
template <typename Visit>
static inline void ForEachPanel(int columns, Visit visit) {
  int column = 0;
  for (; column + kTilePackets * kPacket <= columns; column += kTilePackets * kPacket)
    visit(std::integral_constant<int, kTilePackets>(), column);
  for (; column + 2 * kPacket <= columns; column += 2 * kPacket)
    visit(std::integral_constant<int, 2>(), column);
  for (; column < columns; column += kPacket) visit(std::integral_constant<int, 1>(), column);
}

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
