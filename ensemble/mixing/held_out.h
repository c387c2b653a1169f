#ifndef ACCRETE_ENSEMBLE_MIXING_HELD_OUT_H_
#define ACCRETE_ENSEMBLE_MIXING_HELD_OUT_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/report.pb.h"
#include "base/matrix.h"
#include "ensemble/mixing/inputs.h"
#include "table/dataset.h"

namespace accrete {

// What an ensemble predicts for the rows that were scored, each without its own label: by the
// fold that held it out, under weights that were fitted without its part.
struct HeldOutPredictions {
  std::vector<Row> rows;  // Fold by fold.
  Matrix<double> predictions;
};

// `hashes` name its members' stored logits, member by member and fold by fold. With a `share` below
// 1 it takes a seeded sample of each fold's rows.
// InvalidArgument: the logits do not match the folds, or the weights are matrices.
absl::StatusOr<HeldOutPredictions> PredictHeldOut(
    const v1::CandidateReport& ensemble,
    const google::protobuf::RepeatedPtrField<std::string>& hashes, const Dataset& dataset,
    const BlobFetcher& fetch, double share = 1);

// The places of that sample among a fold's rows.
std::vector<Row> SampleOfFold(size_t rows, double share);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MIXING_HELD_OUT_H_
