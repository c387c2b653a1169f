// A search's incumbent as the parts of a model file.

#include <algorithm>

#include "ensemble/model/weights.h"
#include "ensemble/search/bounds.h"
#include "ensemble/search/search.h"
#include "ensemble/search/selection.h"
#include "proto/spec/resolve.h"

namespace accrete {
namespace {

// New rows need not have the columns of predictions that no member reads. The fields stay, as gaps.
void LeaveOutUnusedPredictions(const v1::CandidateReport& winner, const Pool& pool,
                               v1::Manifest& manifest) {
  for (v1::Column& column : *manifest.mutable_schema()->mutable_columns()) {
    const auto reads_it = [&](const v1::CandidateReport::Member& member) {
      const v1::Builder& builder = pool.Find(member.name())->report.builder();
      return std::ranges::count(builder.predictions().columns(), column.name()) > 0;
    };
    if (column.is_reserved() && column.predicted_by().empty())
      column.set_is_unused(std::ranges::none_of(winner.members(), reads_it));
  }
}

}  // namespace

v1::Manifest Search::Manifest() const {
  v1::Manifest manifest;
  *manifest.mutable_schema() = shape_.schema;
  DescribeWinner(*incumbent(), shape_.head, manifest);
  const std::vector<const v1::TrainResult*> folds = ModelFolds();
  for (v1::Manifest::Member& member : *manifest.mutable_members()) {
    const std::optional<v1::TrainResult>& refit = pool_.Find(member.name())->refit;
    member.set_refitted(refit && std::ranges::count(folds, &*refit) > 0);
  }
  for (const auto& [builder, hash] : EarlierModels()) manifest.add_earlier_models(builder);
  LeaveOutUnusedPredictions(*incumbent(), pool_, manifest);
  *manifest.mutable_split() = shape_.split;
  *manifest.mutable_spec() = spec_;
  manifest.mutable_iterations()->Assign(reports_.begin(), reports_.end());
  for (v1::IterationReport& report : *manifest.mutable_iterations()) {
    for (v1::CandidateReport& candidate : *report.mutable_candidates()) DropWeights(candidate);
  }
  if (review_) *manifest.mutable_review() = *review_;
  v1::Cost cost;
  for (const v1::TrainResult* fold : folds) AddCost(fold->cost(), cost);
  TrimManifest(manifest, cost.bytes());
  return manifest;
}

std::vector<const v1::TrainResult*> Search::ModelFolds() const {
  std::vector<const v1::TrainResult*> folds;
  if (incumbent() == nullptr) return folds;
  v1::Cost cost = incumbent()->cost();
  for (const v1::CandidateReport::Member& member : incumbent()->members()) {
    cost.set_bytes(cost.bytes() + (member.weights().empty() ? 0 : member.ByteSizeLong()) +
                   ManifestBytesOf(pool_.Find(member.name())->report.builder(), shape_.head));
  }
  for (const v1::CandidateReport::Member& member : incumbent()->members()) {
    const Subnetwork& subnetwork = *pool_.Find(member.name());
    for (const std::optional<v1::TrainResult>& fold : subnetwork.folds) folds.push_back(&*fold);
    // One from before a resume has other hidden units than a matrix was fitted to.
    if (!subnetwork.refit || WeighsLastLayers(incumbent()->ensembler())) continue;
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
  for (const auto& [builder, hash] : EarlierModels()) hashes.push_back(hash);
  return hashes;
}

std::map<std::string, std::string> Search::EarlierModels() const {
  std::map<std::string, std::string> hashes;
  for (int i = 0; incumbent() != nullptr && i < incumbent()->members_size(); ++i) {
    const Subnetwork& subnetwork = *pool_.Find(incumbent()->members(i).name());
    const std::string& hash = subnetwork.folds.front()->earlier_model();
    if (!hash.empty()) hashes[subnetwork.report.builder().name()] = hash;
  }
  return hashes;
}

}  // namespace accrete
