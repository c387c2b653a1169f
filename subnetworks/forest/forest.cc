#include "subnetworks/forest/forest.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <memory>
#include <numeric>
#include <vector>

#include "base/status.h"
#include "subnetworks/backends/kernels.h"
#include "table/table.h"

namespace accrete {
namespace {

using kernels::Node;
using kernels::RoundUpToLanes;

// This many rows' inputs and one tree stay in cache together.
constexpr size_t kBlock = 128;

bool TreeIsSound(std::span<const Node> nodes, const Forest& forest) {
  const size_t slots = 2 * static_cast<size_t>(forest.trees.inputs_size()) + 1;
  const size_t width = forest.trees.leaf_width();
  const size_t values = forest.leaf_values.As<float>().size();
  // Counted and not branched on, as leaves and splits follow no pattern.
  size_t sound = 0;
  for (size_t place = 0; place < nodes.size(); ++place) {
    const auto [value, slot, jump] = nodes[place];
    const bool as_leaf =
        slot == 0 && (width == 1 || std::bit_cast<uint32_t>(value) + width <= values);
    const bool as_split = slot < slots && place + jump + 1 < nodes.size();
    sound += static_cast<size_t>(jump == 0) * static_cast<size_t>(as_leaf) +
             static_cast<size_t>(jump != 0) * static_cast<size_t>(as_split);
  }
  return sound == nodes.size() && !nodes.empty();
}

}  // namespace

absl::Status CheckForest(const Forest& forest, int features, int outputs) {
  const v1::Forest& trees = forest.trees;
  std::span<const Node> nodes = forest.nodes.As<Node>();
  const auto is_feature = [&](int place) { return place >= 0 && place < features; };
  if (trees.leaf_width() < 1 || trees.first_outputs_size() != trees.sizes_size() ||
      std::accumulate(trees.sizes().begin(), trees.sizes().end(), size_t{0}) != nodes.size() ||
      forest.covers.As<uint16_t>().size() != nodes.size() ||
      !std::ranges::all_of(trees.inputs(), is_feature)) {
    return BadInput("the forest's arrays do not match");
  }
  for (int tree = 0; tree < trees.sizes_size(); ++tree) {
    if (trees.first_outputs(tree) + int64_t{trees.leaf_width()} > outputs ||
        !TreeIsSound(nodes.first(trees.sizes(tree)), forest)) {
      return BadInput("tree ", tree, " points outside the forest");
    }
    nodes = nodes.subspan(trees.sizes(tree));
  }
  return absl::OkStatus();
}

Matrix<float> PredictForest(const Forest& forest, const EncodedRows& rows, int outputs) {
  const v1::Forest& trees = forest.trees;
  const kernels::Trees flat{forest.nodes.As<Node>().data(),
                            {trees.sizes().data(), static_cast<size_t>(trees.sizes_size())},
                            trees.first_outputs().data(),
                            trees.leaf_width(),
                            forest.leaf_values.As<float>().data()};
  const size_t widest = RoundUpToLanes(std::min(rows.count, kBlock));
  // With a power-of-two stride, one example's slots would compete for a few cache sets.
  const int stride = static_cast<int>(widest) + (widest == kBlock ? kernels::kLanes : 0);
  const int slot_count = 2 * trees.inputs_size() + 1;
  size_t room =
      (static_cast<size_t>(slot_count + outputs) * stride + kernels::kLanes) * sizeof(float);
  std::vector<float> memory(room / sizeof(float));
  void* start = memory.data();
  auto* aligned = static_cast<float*>(std::align(kernels::kLanes * sizeof(float), 0, start, room));
  std::fill_n(aligned, stride, std::numeric_limits<float>::quiet_NaN());

  Matrix<float> result(rows.count, outputs);
  for (size_t begin = 0; begin < rows.count; begin += kBlock) {
    const int count = static_cast<int>(std::min(kBlock, rows.count - begin));
    const kernels::Block slots{aligned, slot_count, static_cast<int>(RoundUpToLanes(count)),
                               stride};
    const kernels::Block sums = slots.Rows(slot_count, outputs);
    for (int input = 0; input < trees.inputs_size(); ++input)
      kernels::FillSlots(rows.feature(trees.inputs(input)) + begin, input, slots);
    std::ranges::fill(sums.values(), 0.0F);
    kernels::AddLeaves(flat, slots, count, sums);
    for (int column = 0; column < count; ++column) {
      for (int k = 0; k < outputs; ++k)
        result[begin + column][k] = trees.factor() * sums.row(k)[column];
    }
  }
  return result;
}

Matrix<float> PredictForest(const Forest& forest, const Matrix<float>& features, int outputs) {
  constexpr size_t kStep = 8 * kBlock;
  const size_t stride = RoundUpToLanes(std::min(features.rows(), kStep));
  Matrix<float> columns(features.columns(), stride);
  std::vector<int> places(features.columns());
  std::iota(places.begin(), places.end(), 0);
  Matrix<float> result(features.rows(), outputs);
  for (size_t begin = 0; begin < features.rows(); begin += kStep) {
    const std::vector<Row> rows = RowRange(begin, std::min(features.rows(), begin + kStep));
    kernels::Gather(features.values().data(), features.columns(), rows,
                    {columns.values().data(), static_cast<int>(columns.rows()),
                     static_cast<int>(stride), static_cast<int>(stride)});
    const Matrix<float> part = PredictForest(forest, {columns, places, rows.size()}, outputs);
    std::ranges::copy(part.values(), result[begin].begin());
  }
  return result;
}

}  // namespace accrete
