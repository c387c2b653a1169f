#include "subnetworks/training/varied_featurizer.h"

#include <algorithm>
#include <vector>

#include "base/status.h"
#include "table/encode/encoder.h"
#include "table/fields.h"

namespace accrete {

absl::StatusOr<SoundNet> VaryFeaturizer(const Dataset& dataset, const ProcessorSpecs& specs) {
  ProcessorSpecs random;
  for (const v1::ProcessorSpec& spec : specs) {
    if (spec.has_random_shift() || spec.has_random_flip()) *random.Add() = spec;
  }
  const auto shifts_or_flips = [](const v1::Processor& processor) {
    return processor.kind() >= v1::Processor::RANDOM_SHIFT;
  };
  const std::vector<Field> fields = FieldsOf(dataset.schema);
  ASSIGN_OR_RETURN(const FoldModel model, UnpackFoldModel(dataset.featurizer));
  ASSIGN_OR_RETURN(SoundNet featurizer, SoundNet::Of(model, dataset.schema));
  for (v1::Feature& feature : featurizer.features) {
    if (!feature.has_tensor()) continue;
    const v1::Column& column = dataset.schema.columns(fields[feature.field()].column);
    ASSIGN_OR_RETURN(const v1::Feature::Tensor added,
                     MakeTensorFeature(column, random, /*raw=*/true));
    auto& own = *feature.mutable_tensor()->mutable_processors();
    own.erase(std::remove_if(own.begin(), own.end(), shifts_or_flips), own.end());
    own.MergeFrom(added.processors());
    // A shift that suits the column may reach past what the featurizer's crop leaves of it.
    if (!Fits(feature, fields)) return BadInput("a feature does not fit its column");
  }
  return featurizer;
}

}  // namespace accrete
