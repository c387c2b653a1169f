#ifndef ACCRETE_SUBNETWORKS_TRAINING_TRAINER_H_
#define ACCRETE_SUBNETWORKS_TRAINING_TRAINER_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"
#include "accrete/v1/subnetwork.pb.h"
#include "base/matrix.h"
#include "table/dataset.h"

namespace accrete {

// What one fold trains on. The data set and the rows outlive the trainer.
struct FoldInputs {
  const Dataset& dataset;
  Rows training;
  Rows held_out;  // Decides when to stop and which state to keep.
  uint64_t seed = 0;
};

struct TrainedFold {
  v1::FoldModel model;
  Matrix<float> held_out_logits;  // See HeldOutJudge.
  double operations = 0;
  double best_at = 0;  // How far through training the kept state was, from 0 to 1.
};

// Trains one builder on one fold, a moment at a time. The caller owns the loop, and with it the
// clock and cancellation. All calls come from one thread.
class Trainer {
 public:
  virtual ~Trainer() = default;

  // Trains a little. `time_used` is the share of the task's time that is gone, or 0 without a
  // limit; a trainer that falls behind it shortens its schedule, and is done once it reaches 1.
  virtual absl::Status Advance(double time_used) = 0;
  virtual bool done() const = 0;

  // The best state so far, after at least one Advance.
  virtual absl::StatusOr<TrainedFold> Finish() = 0;
};

// `builder` is resolved.
absl::StatusOr<std::unique_ptr<Trainer>> StartTraining(const v1::Builder& builder,
                                                       const FoldInputs& inputs);

// All that planning knows of a data set.
struct TableShape {
  v1::Schema schema;
  v1::Head head;
  v1::Split split;

  int folds() const { return split.folds(); }
  size_t rows() const { return split.training_rows(); }
  // Of one fold.
  double training_rows() const {
    return static_cast<double>(rows()) * (folds() > 1 ? 1 - 1.0 / folds() : 1);
  }
};

// A rough time for one fold on one recent core. It is computed, not measured, so a search may use
// it and still write the same bytes on every run.
double EstimateSeconds(const v1::Builder& builder, const TableShape& shape);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_TRAINER_H_
