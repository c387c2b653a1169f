#ifndef ACCRETE_ENSEMBLE_MIXING_ROW_SAMPLE_H_
#define ACCRETE_ENSEMBLE_MIXING_ROW_SAMPLE_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"
#include "base/matrix.h"
#include "table/dataset.h"

namespace accrete {

// The rows on which a job mixes and scores: all the held-out or training rows, or a seeded sample
// of a large table's. Every iteration gets the same ones, so the incumbent's score stays
// comparable.
class RowSample {
 public:
  // Past this many rows times logits, the rows are sampled.
  static constexpr size_t kMostLogits = 500'000;

  RowSample(const Dataset& dataset, v1::MixingSpec::Rows kind, size_t most_rows = SIZE_MAX);

  // Held-out ones come fold by fold.
  Rows rows() const { return rows_; }
  const Targets& targets() const { return targets_; }
  // The run of rows() that a fold's models answer for. For training rows that is all of them.
  Slice RunOf(int fold) const;

  // Joins a subnetwork's logits for held-out rows from the blobs of its folds.
  // InvalidArgument: the blobs do not match the folds.
  absl::StatusOr<Matrix<float>> Gather(std::span<const Blob> folds) const;

 private:
  struct Fold {
    size_t rows = 0;
    size_t first = 0;             // Among the sampled rows of all folds.
    std::vector<size_t> sampled;  // Places among its rows.
  };

  size_t width_;
  std::vector<Fold> folds_;  // None for training rows.
  std::vector<Row> rows_;
  Targets targets_;
};

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MIXING_ROW_SAMPLE_H_
