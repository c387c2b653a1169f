#include "subnetworks/training/tree_features.h"

#include <utility>

#include "base/random.h"
#include "base/status.h"
#include "subnetworks/training/pilot.h"
#include "table/encode/derived_features.h"
#include "table/encode/tree_inputs.h"

namespace accrete {

absl::StatusOr<FeatureList> FitTreeFeatures(const v1::TreeFeatures& options,
                                            const FoldInputs& inputs, bool with_monotone) {
  const uint64_t seed = DeriveSeed(inputs.seed, "encodings");
  FeatureList features = FitTreeInputs(
      inputs.store, inputs.training, {options.bins(), options.max_one_hot(), seed, with_monotone});
  if (features.width() == 0)
    return BadInput("it cannot keep to --monotone, and has no other column");
  if (options.arithmetic() + options.crosses() == 0) return features;
  ASSIGN_OR_RETURN(const Pilot pilot, FlyPilot(features, inputs));
  Random random(DeriveSeed(inputs.seed, "derived"));
  features.Append(
      DeriveArithmetic(inputs.dataset(), pilot, options.arithmetic(), /*ranks=*/false, random));
  features.Append(
      DeriveCrosses({inputs.dataset(), inputs.training, seed}, pilot, options.crosses(), random));
  return features;
}

FoldModel ForestModel(Forest forest, const FeatureList& features, const v1::Link& link,
                      const v1::Head& head) {
  forest.trees.set_head(head.name());
  auto& inputs = *forest.trees.mutable_inputs();
  std::vector<Blob> used =
      features.Select({inputs.mutable_data(), static_cast<size_t>(inputs.size())}).Serialize();
  return {std::move(used), std::move(forest), link};
}

}  // namespace accrete
