#ifndef ACCRETE_SUBNETWORKS_TRAINING_TRAINER_H_
#define ACCRETE_SUBNETWORKS_TRAINING_TRAINER_H_

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"
#include "accrete/v1/task.pb.h"
#include "base/matrix.h"
#include "subnetworks/fold_model.h"
#include "subnetworks/training/checkpoint.h"
#include "subnetworks/training/frozen_layers.h"
#include "subnetworks/training/journal.h"
#include "table/encode/feature_store.h"
#include "table/split/rare_events.h"

namespace accrete {

// What one fold trains on. The store, the rows and the journal outlive the trainer.
struct FoldInputs {
  const Dataset& dataset() const { return store.dataset(); }
  // The head to take gradients under. Scores are always under the data set's own.
  const v1::Head& training_head() const { return sampled_head ? *sampled_head : dataset().head; }
  Targets HeldOutTargets() const { return ScoredTargets(dataset(), held_out); }

  FeatureStore& store;
  Rows training;
  Rows held_out;  // Decides when to stop and which state to keep.
  uint64_t seed = 0;
  // Takes the place of held-out rows, and of a time limit: the steps of an earlier run to repeat.
  std::optional<v1::Steps> refit;
  int max_steps = std::numeric_limits<int>::max();

  // For a net that reads the incumbent's layers: its members, and whether those keep their dropout.
  std::span<const Elder> elders;
  bool elders_drop_out = false;
  // For one that distils: the teacher's logits for every row of the table, unless there is none
  // yet.
  const Matrix<double>* teacher = nullptr;
  std::optional<v1::Head> sampled_head;  // See ClassSample.

  Journal* journal = nullptr;  // Is told of the held-out checks, if there is one.
  bool times_steps = false;    // And of a few of a net's steps.
};

struct TrainedFold {
  FoldModel model;
  Matrix<float> held_out_logits;  // See HeldOutJudge.
  double operations = 0;
  v1::Steps steps;
};

// Trains one builder on one fold, a moment at a time. The caller owns the loop, and with it the
// clock and cancellation. All calls come from one thread.
class Trainer {
 public:
  virtual ~Trainer() = default;

  // Comes once, after any restoring and before the task's time starts to run.
  virtual absl::Status Connect() { return absl::OkStatus(); }
  // Trains a little. `time_used` is the share of the task's time that is gone, or 0 without a
  // limit; a trainer that falls behind it shortens its schedule, and is done once it reaches 1.
  virtual absl::Status Advance(double time_used) = 0;
  virtual bool done() const = 0;

  // Saves the state between two calls of Advance, or restores it into a trainer that has just been
  // started on the same inputs. That one then ends with the same bytes.
  virtual void Carry(Checkpoint& checkpoint) = 0;
  // False while a saved state would not do that.
  virtual bool can_save() const { return true; }

  // False if checkpoints are another trainer's business.
  virtual bool keeps_checkpoints() const { return true; }
  // Comes before saving, and fetches any state that is kept elsewhere.
  virtual absl::Status GatherState() { return absl::OkStatus(); }
  // The best state, once it is done.
  virtual absl::StatusOr<TrainedFold> Finish() = 0;
};

// Makes the features that the builder takes from the store, so that this can be timed apart.
void FillStore(const v1::Builder& builder, const FoldInputs& inputs);

// What turns the outputs of a builder's model into logits.
absl::StatusOr<v1::Link> ChooseLink(const v1::Builder& builder, const FoldInputs& inputs);

// `builder` is resolved.
absl::StatusOr<std::unique_ptr<Trainer>> StartTraining(const v1::Builder& builder,
                                                       const FoldInputs& inputs);

v1::Steps MakeSteps(double taken, double kept);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_TRAINER_H_
