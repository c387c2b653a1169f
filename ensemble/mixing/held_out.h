#ifndef ACCRETE_ENSEMBLE_MIXING_HELD_OUT_H_
#define ACCRETE_ENSEMBLE_MIXING_HELD_OUT_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "base/blob.h"
#include "base/matrix.h"
#include "table/dataset.h"

namespace accrete {

// The rows on which a job mixes and scores: all of them, or a seeded sample of a large table.
// Every iteration gets the same ones, so the incumbent's score stays comparable.
class HeldOutRows {
 public:
  // Past this many rows times logits, the rows are sampled.
  static constexpr size_t kMostLogits = 500'000;

  explicit HeldOutRows(const Dataset& dataset);

  const Targets& targets() const { return targets_; }

  // Joins a subnetwork's logits for these rows from the blobs of its folds.
  // InvalidArgument: the blobs do not match the folds.
  absl::StatusOr<Matrix<float>> Gather(std::span<const Blob> folds) const;

 private:
  struct Fold {
    size_t rows = 0;
    std::vector<size_t> sampled;  // Places among its rows.
  };

  size_t width_;
  std::vector<Fold> folds_;
  Targets targets_;
};

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MIXING_HELD_OUT_H_
