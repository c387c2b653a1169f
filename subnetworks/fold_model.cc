#include "subnetworks/fold_model.h"

#include <utility>

#include "base/archive.h"
#include "base/status.h"

namespace accrete {
namespace {

enum Section { kHeader, kFloats, kNodes, kCovers, kFirstFeature };

}  // namespace

Blob PackFoldModel(const FoldModel& model) {
  v1::FoldHeader header;
  *header.mutable_link() = model.link;
  std::vector<Blob> sections(kFirstFeature);
  if (const Net* net = std::get_if<Net>(&model.family)) {
    *header.mutable_net() = net->graph;
    sections[kFloats] = net->parameters;
  } else {
    const auto& forest = std::get<Forest>(model.family);
    *header.mutable_forest() = forest.trees;
    sections[kFloats] = forest.leaf_values;
    sections[kNodes] = forest.nodes;
    sections[kCovers] = forest.covers;
  }
  sections[kHeader] = Blob::Own(header.SerializeAsString());
  sections.insert(sections.end(), model.features.begin(), model.features.end());
  return JoinSections(sections);
}

absl::StatusOr<FoldModel> UnpackFoldModel(const Blob& packed) {
  std::vector<Blob> sections = SplitSections(packed);
  v1::FoldHeader header;
  if (sections.size() < kFirstFeature ||
      !header.ParseFromString(std::string(sections[kHeader].bytes()))) {
    return BadInput("a member cannot be parsed");
  }
  FoldModel model{.link = header.link()};
  if (header.has_forest()) {
    model.family = Forest{std::move(*header.mutable_forest()), sections[kNodes], sections[kCovers],
                          sections[kFloats]};
  } else {
    model.family = Net{std::move(*header.mutable_net()), sections[kFloats]};
  }
  sections.erase(sections.begin(), sections.begin() + kFirstFeature);
  model.features = std::move(sections);
  return model;
}

}  // namespace accrete
