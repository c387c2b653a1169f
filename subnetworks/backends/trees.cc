// Two ways through a tree, neither with a branch that depends on an example. Both add the leaves
// in the order of the trees, so an example's sums do not depend on which way it took.

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "subnetworks/backends/kernels.h"
#include "subnetworks/backends/packets.h"

namespace accrete::kernels {
namespace {

// Moves several examples down their trees in turns, so that their loads overlap. Gather
// instructions would do the same, but more slowly on most CPUs.
class Walkers {
 public:
  Walkers(const Trees& trees, Block slots, Block sums)
      : trees_(trees), slots_(slots), sums_(sums) {}

  void Add(const Node* root, int column, uint32_t first_output) {
    nodes_[count_] = root;
    columns_[count_] = column;
    first_outputs_[count_] = static_cast<int>(first_output);
    if (++count_ == kWalkers) Flush();
  }

  void Flush() {
    static constexpr Node kIdle;
    if (count_ == 0) return;
    std::fill(nodes_.begin() + count_, nodes_.end(), &kIdle);
    const float* slots = slots_.data;
    const ptrdiff_t stride = slots_.stride;
    for (unsigned moved = 1; moved != 0;) {
      moved = 0;
#pragma GCC unroll 16
      for (int i = 0; i < kWalkers; ++i) {
        const Node node = *nodes_[i];
        nodes_[i] +=
            node.jump + static_cast<int>(slots[node.slot * stride + columns_[i]] >= node.value);
        moved |= node.jump;
      }
    }
    for (int i = 0; i < count_; ++i) {
      const float* values = trees_.leaf_width == 1
                                ? &nodes_[i]->value
                                : trees_.leaf_values + std::bit_cast<uint32_t>(nodes_[i]->value);
      for (int k = 0; k < trees_.leaf_width; ++k)
        sums_.row(first_outputs_[i] + k)[columns_[i]] += values[k];
    }
    count_ = 0;
  }

 private:
  static constexpr int kWalkers = 16;

  const Trees& trees_;
  Block slots_;
  Block sums_;
  int count_ = 0;
  std::array<const Node*, kWalkers> nodes_{};
  std::array<int, kWalkers> columns_{};
  std::array<int, kWalkers> first_outputs_{};
};

// Takes whole vectors of examples past every node of a small tree, and moves those that are at it.
class Sweep {
 public:
  static constexpr uint32_t kMostNodes = 8 * kPacket + 32;

  Sweep(const Node* root, uint32_t size) : root_(root) {
    for (uint32_t place = 0; place < size; ++place) {
      splits_[split_count_] = leaves_[leaf_count_] = place;
      split_count_ += static_cast<int>(root[place].jump != 0);
      leaf_count_ += static_cast<int>(root[place].jump == 0);
    }
  }

  void AddLeaves(Block slots, float* sums) const {
    constexpr int kMostPackets = kPacket == 16 ? 8 : 4;
    int column = 0;
    for (; column + kMostPackets * kPacket <= slots.columns; column += kMostPackets * kPacket)
      AddLeaves<kMostPackets>(slots, column, sums);
    for (; column < slots.columns; column += kPacket) AddLeaves<1>(slots, column, sums);
  }

 private:
  template <int kPackets>
  [[gnu::flatten]] void AddLeaves(Block slots, int column, float* sums) const {
    std::array<Integers, kPackets> at{};
    for (int i = 0; i < split_count_; ++i) {
      const uint32_t place = splits_[i];
      const Node node = root_[place];
      const float* values = slots.row(node.slot) + column;
      const Integers left = Integers{} + (place + node.jump);
      const Integers right = left + 1;
#pragma GCC unroll 8
      for (ptrdiff_t p = 0; p < kPackets; ++p) {
        const Integers child = Load(values + p * kPacket) >= Splat(node.value) ? right : left;
        at[p] = at[p] == place ? child : at[p];
      }
    }
    std::array<Packet, kPackets> reached{};
    for (int i = 0; i < leaf_count_; ++i) {
      const Packet value = Splat(root_[leaves_[i]].value);
#pragma GCC unroll 8
      for (int p = 0; p < kPackets; ++p) reached[p] = at[p] == leaves_[i] ? value : reached[p];
    }
    for (ptrdiff_t p = 0; p < kPackets; ++p)
      Store(sums + column + p * kPacket, Load(sums + column + p * kPacket) + reached[p]);
  }

  const Node* root_;
  std::array<uint32_t, kMostNodes> splits_;
  std::array<uint32_t, kMostNodes> leaves_;
  int split_count_ = 0;
  int leaf_count_ = 0;
};

}  // namespace

[[gnu::flatten]] void FillSlots(const float* values, int input, Block slots) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  for (int column = 0; column < slots.columns; column += kPacket) {
    const Packet value = Load(values + column);
    const auto is_number = value >= Splat(-kInfinity);
    Store(slots.row(2 * input + 1) + column, is_number ? value : Splat(kInfinity));
    Store(slots.row(2 * input + 2) + column, is_number ? value : Splat(-kInfinity));
  }
}

void AddLeaves(const Trees& trees, Block slots, int count, Block sums) {
  const bool may_sweep = trees.leaf_width == 1 && count >= 2 * kLanes;
  Walkers walkers(trees, slots, sums);
  const Node* root = trees.nodes;
  for (size_t tree = 0; tree < trees.sizes.size(); root += trees.sizes[tree++]) {
    const uint32_t output = trees.first_outputs[tree];
    if (may_sweep && trees.sizes[tree] <= Sweep::kMostNodes) {
      walkers.Flush();
      Sweep(root, trees.sizes[tree]).AddLeaves(slots, sums.row(static_cast<int>(output)));
    } else {
      for (int column = 0; column < count; ++column) walkers.Add(root, column, output);
    }
  }
  walkers.Flush();
}

}  // namespace accrete::kernels
