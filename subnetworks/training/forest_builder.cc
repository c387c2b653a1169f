#include "subnetworks/training/forest_builder.h"

#include <bit>
#include <utility>

#include "base/status.h"

namespace accrete {

ForestBuilder::ForestBuilder(int leaf_width) { trees_.set_leaf_width(leaf_width); }

void ForestBuilder::BeginTree(int first_output) {
  trees_.add_sizes(0);
  trees_.add_first_outputs(first_output);
  next_child_ = nodes_.size() + 1;
}

void ForestBuilder::AddSplit(int feature, float threshold, bool gaps_go_left, double cover) {
  const auto [input, is_new] = inputs_.emplace(feature, trees_.inputs_size());
  if (is_new) trees_.add_inputs(feature);
  Add({threshold, static_cast<uint16_t>(2 * input->second + (gaps_go_left ? 2 : 1)),
       static_cast<uint16_t>(next_child_ - nodes_.size())},
      cover);
  next_child_ += 2;
}

void ForestBuilder::AddLeaf(std::span<const float> values, double cover) {
  if (values.size() == 1) return Add({values[0]}, cover);
  const auto [leaf, is_new] =
      leaves_.emplace(std::vector(values.begin(), values.end()), leaf_values_.size());
  if (is_new) leaf_values_.insert(leaf_values_.end(), values.begin(), values.end());
  Add({std::bit_cast<float>(leaf->second)}, cover);
}

void ForestBuilder::Add(kernels::Node node, double cover) {
  nodes_.push_back(node);
  covers_.push_back((std::bit_cast<uint32_t>(static_cast<float>(cover)) + 0x8000) >> 16);
  ++*trees_.mutable_sizes()->rbegin();
}

void ForestBuilder::Carry(Checkpoint& checkpoint) {
  const size_t width = trees_.leaf_width();
  std::string trees = trees_.SerializeAsString();
  checkpoint.Carry(trees, nodes_, covers_, leaf_values_);
  if (!checkpoint.restoring() || !trees_.ParseFromString(trees)) return;
  for (int input = 0; input < trees_.inputs_size(); ++input) inputs_[trees_.inputs(input)] = input;
  for (size_t start = 0; start + width <= leaf_values_.size(); start += width) {
    const auto values = std::span(leaf_values_).subspan(start, width);
    leaves_.emplace(std::vector(values.begin(), values.end()), start);
  }
}

absl::StatusOr<Forest> ForestBuilder::Finish(float factor) && {
  if (trees_.inputs_size() > kMostInputs)
    return BadInput("the trees read over ", kMostInputs, " features; grow fewer or smaller ones");
  trees_.set_factor(factor);
  return Forest{std::move(trees_), Blob::Own(std::move(nodes_)), Blob::Own(std::move(covers_)),
                Blob::Own(std::move(leaf_values_))};
}

}  // namespace accrete
