#ifndef ACCRETE_SUBNETWORKS_BACKENDS_ACTIVATIONS_H_
#define ACCRETE_SUBNETWORKS_BACKENDS_ACTIVATIONS_H_

// Activations and dropout, for the kernels' own use.

#include <cstdint>
#include <utility>

#include "subnetworks/backends/packets.h"

namespace accrete::kernels {

static inline Packet Relu(Packet x) { return Eigen::internal::pmax(x, Splat(0)); }

// The function's value and its derivative.
template <Activation kFunction>
static inline std::pair<Packet, Packet> Activate(Packet x) {
  const Packet zero = Splat(0);
  const Packet one = Splat(1);
  if constexpr (kFunction == Activation::kLinear) {
    return {x, one};
  } else if constexpr (kFunction == Activation::kRelu) {
    return {Relu(x), x > zero ? one : zero};
  } else if constexpr (kFunction == Activation::kTanh) {
    const Packet y = Eigen::internal::ptanh(x);
    return {y, one - y * y};
  } else {
    const Packet y = Eigen::internal::scalar_logistic_op<float>().packetOp(x);
    if constexpr (kFunction == Activation::kSigmoid) return {y, y * (one - y)};
    return {x * y, pmadd(x * y, one - y, y)};
  }
}

// Hashes consecutive positions, which needs no state, into 32 random bits each.
static inline Integers Noise(uint32_t first) {
  Integers bits{};
  for (int lane = 0; lane < kPacket; ++lane) bits[lane] = lane * 0x9e3779b1U;
  bits += first * 0x9e3779b1U;
  bits = (bits ^ (bits >> 15)) * 0x85ebca6bU;
  return (bits ^ (bits >> 13)) * 0xc2b2ae35U;
}

struct Tile {
  int row = 0;
  int rows = 0;
  int column = 0;
  int columns = 0;
};

template <Activation kFunction>
[[gnu::flatten, gnu::noinline]] static void FinishTile(const Finish finish, const Block output,
                                                       const Tile tile) {
  const auto threshold = static_cast<uint32_t>(finish.dropout * 0x1p32);
  const Packet boost = Splat(1 / (1 - finish.dropout));
  for (int row = tile.row; row < tile.row + tile.rows; ++row) {
    for (int column = tile.column; column < tile.column + tile.columns; column += kPacket) {
      auto [value, slope] = Activate<kFunction>(Load(output.row(row) + column));
      if (threshold > 0) {
        const uint32_t position = finish.key + static_cast<uint32_t>(row) * output.columns + column;
        const Packet factor = Noise(position) < threshold ? Splat(0) : boost;
        value *= factor;
        slope *= factor;
      }
      Store(output.row(row) + column, value);
      if (finish.slopes.data != nullptr) Store(finish.slopes.row(row) + column, slope);
    }
  }
}

using Finisher = void (*)(Finish, Block, Tile);

// Null if there is nothing to do.
static inline Finisher FinisherFor(const Finish& finish) {
  switch (finish.function) {
    case Activation::kRelu:
      return FinishTile<Activation::kRelu>;
    case Activation::kSilu:
      return FinishTile<Activation::kSilu>;
    case Activation::kTanh:
      return FinishTile<Activation::kTanh>;
    case Activation::kSigmoid:
      return FinishTile<Activation::kSigmoid>;
    default:
      return finish.slopes.data == nullptr ? nullptr : FinishTile<Activation::kLinear>;
  }
}

}  // namespace accrete::kernels

#endif  // ACCRETE_SUBNETWORKS_BACKENDS_ACTIVATIONS_H_
