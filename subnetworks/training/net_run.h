#ifndef ACCRETE_SUBNETWORKS_TRAINING_NET_RUN_H_
#define ACCRETE_SUBNETWORKS_TRAINING_NET_RUN_H_

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "subnetworks/heads/head.h"
#include "subnetworks/net/plan.h"
#include "subnetworks/training/batches.h"
#include "subnetworks/training/held_out_judge.h"
#include "subnetworks/training/net_feed.h"
#include "subnetworks/training/optimizer.h"
#include "subnetworks/training/slow_copy.h"
#include "subnetworks/training/step_timer.h"
#include "subnetworks/training/trainer.h"
#include "table/encode/feature_list.h"

namespace accrete {

// All of a net's training but the optimiser, which is either beside it or on parameter servers: the
// batches, their gradients, the schedule and the checks that keep the best state.
class NetRun {
 public:
  // Each step takes `parts` batches of the recipe's size, as far as there are rows for them.
  static absl::StatusOr<std::unique_ptr<NetRun>> Start(const v1::NetRecipe& recipe,
                                                       const v1::Link& link,
                                                       const FoldInputs& inputs, int parts);

  const v1::NetRecipe& recipe() const { return recipe_; }
  Plan& plan() { return plan_; }
  int parts() const { return parts_; }
  int64_t total_steps() const { return total_steps_; }
  // As last reached.
  int64_t steps() const { return steps_; }
  double OperationsPerStep() const;

  // Into the plan's gradients. Their mean over a step's parts is that of its whole batch.
  void ComputeGradients(int64_t step, int part);
  // Follows that, once the gradients have been applied or sent.
  void EndStep() { timer_.End(); }
  // `time_used`, here and below, is as for Trainer::Advance.
  double RateFactor(int64_t step, double time_used) const;
  // The plan now has the parameters after this many steps. Says whether a check was due.
  bool Reach(int64_t steps, double time_used);

  // These three are as for a Trainer.
  bool done() const { return done_; }
  void Carry(Checkpoint& checkpoint);
  absl::StatusOr<TrainedFold> Finish();

 private:
  NetRun(const v1::NetRecipe& recipe, const FoldInputs& inputs, const FeatureList& features,
         FoldModel model, Plan plan, Batches batches, int parts);

  double Progress(int64_t steps, double time_used) const;
  // From logits_ to gradient_, for one of the training rows and its place in the batch.
  void Differentiate(Row row, size_t column);
  // Adds the gradient towards a teacher's logits.
  void Learn(std::span<const double> teacher, double weight);
  void AskSlowCopy(Rows batch);
  // Raises the weights of increasing layers to 0. It acts on whatever is run or kept, and so holds
  // wherever the optimiser is.
  void Project(std::span<float> parameters) const;
  // Of the latest batch, unless there has been none since the last check.
  std::optional<double> TakeBatchLoss();
  // The state to check and keep.
  std::span<const float> Settle();
  void Check();

  const v1::NetRecipe recipe_;
  const std::optional<v1::Steps> refit_;
  const v1::Head& target_;
  FoldModel model_;
  Plan plan_;
  Batches batches_;
  const int parts_;
  const uint64_t noise_seed_;
  WeightAverage average_;
  const std::unique_ptr<Head> head_;
  std::optional<SlowCopy> slow_;
  NetFeed features_;
  NetFeed held_out_features_;
  const Targets targets_;
  const Matrix<double> teacher_;  // Its logits for the training rows, if there is one.
  Matrix<double> slow_logits_;    // For the batch, once a slow copy teaches.
  HeldOutJudge judge_;
  std::vector<double> logits_;  // Of one example, as is the gradient.
  std::vector<double> gradient_;
  std::vector<double> lesson_;  // The gradient towards the teacher.
  std::vector<float>
      measured_;  // A state that is projected, and has the moments of its batch norms.
  std::vector<Slice> increasing_;  // The weights that must not be negative.

  Journal* const journal_;
  StepTimer timer_;
  Rows batch_;                    // The latest.
  kernels::Block batch_outputs_;  // The plan's next pass overwrites them.

  const int64_t total_steps_;
  const int total_checks_;
  int64_t steps_ = 0;
  double progress_ = 0;  // Through the schedule, from 0 to 1.
  int checks_ = 0;
  bool done_ = false;

  double best_loss_ = std::numeric_limits<double>::infinity();
  std::vector<float> best_parameters_;
  double best_at_ = 0;
  int checks_since_best_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_NET_RUN_H_
