// A search's incumbent as the parts of a model file.

#include <algorithm>

#include "ensemble/search/bounds.h"
#include "ensemble/search/search.h"

namespace accrete {

v1::Manifest Search::Manifest() const {
  v1::Manifest manifest;
  *manifest.mutable_schema() = shape_.schema;
  *manifest.add_heads() = shape_.head;
  const std::vector<const v1::TrainResult*> folds = ModelFolds();
  for (const v1::CandidateReport::Member& chosen : incumbent()->members()) {
    const std::optional<v1::TrainResult>& refit = pool_.Find(chosen.name())->refit;
    v1::Manifest::Member& member = *manifest.add_members();
    member.set_refitted(refit && std::ranges::count(folds, &*refit) > 0);
    member.set_name(chosen.name());
    v1::Manifest::Weight& weight = *member.add_weights();
    weight.set_head(shape_.head.name());
    weight.add_values(chosen.weight());
  }
  *manifest.mutable_split() = shape_.split;
  *manifest.mutable_spec() = spec_;
  manifest.mutable_iterations()->Assign(reports_.begin(), reports_.end());
  v1::Cost cost;
  for (const v1::TrainResult* fold : folds) AddCost(fold->cost(), cost);
  TrimReports(manifest, cost.bytes());
  return manifest;
}

std::vector<const v1::TrainResult*> Search::ModelFolds() const {
  std::vector<const v1::TrainResult*> folds;
  if (incumbent() == nullptr) return folds;
  v1::Cost cost = incumbent()->cost();
  cost.set_bytes(cost.bytes() + ManifestBytesPerMember(shape_.head) * incumbent()->members_size());
  for (const v1::CandidateReport::Member& member : incumbent()->members()) {
    const Subnetwork& subnetwork = *pool_.Find(member.name());
    for (const std::optional<v1::TrainResult>& fold : subnetwork.folds) folds.push_back(&*fold);
    if (!subnetwork.refit) continue;
    // Trees that are grown on more rows can be larger, and the bounds still hold.
    v1::Cost swapped = cost;
    AddCost(subnetwork.refit->cost(), swapped);
    swapped.set_bytes(swapped.bytes() - folds.back()->cost().bytes());
    swapped.set_latency(swapped.latency() - folds.back()->cost().latency());
    if (!IsWithin(swapped, bounds_)) continue;
    cost = swapped;
    folds.back() = &*subnetwork.refit;
  }
  return folds;
}

std::vector<std::string> Search::ModelBlobs() const {
  std::vector<std::string> hashes;
  for (const v1::TrainResult* fold : ModelFolds()) hashes.push_back(fold->model());
  return hashes;
}

}  // namespace accrete
