#ifndef ACCRETE_ENSEMBLE_MIXING_INPUTS_H_
#define ACCRETE_ENSEMBLE_MIXING_INPUTS_H_

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "accrete/v1/task.pb.h"
#include "ensemble/mixing/outputs.h"
#include "ensemble/mixing/row_sample.h"

namespace accrete {

using BlobFetcher = std::function<absl::StatusOr<Blob>(const std::string& hash)>;

// Most tasks need only their subnetworks' stored logits for the `held_out` rows. For the others
// this runs the frozen models. The result borrows the data set.
absl::StatusOr<MixInputs> GatherMixInputs(const v1::MixTask& task, const Dataset& dataset,
                                          const RowSample& held_out, const BlobFetcher& fetch);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MIXING_INPUTS_H_
