#ifndef ACCRETE_SUBNETWORKS_TRAINING_VARIED_FEATURIZER_H_
#define ACCRETE_SUBNETWORKS_TRAINING_VARIED_FEATURIZER_H_

#include "absl/status/statusor.h"
#include "subnetworks/net/sound_net.h"
#include "table/dataset.h"
#include "table/encode/tensor_features.h"

namespace accrete {

// The data set's featurizer, with the random shifts and flips among `specs` in place of its own.
// Its other processors stay, as its weights depend on them. InvalidArgument: it is damaged, or a
// shift does not suit it.
absl::StatusOr<SoundNet> VaryFeaturizer(const Dataset& dataset, const ProcessorSpecs& specs);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_VARIED_FEATURIZER_H_
