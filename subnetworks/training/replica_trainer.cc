#include "subnetworks/training/replica_trainer.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "subnetworks/training/flush_denormals.h"
#include "subnetworks/training/net_run.h"

namespace accrete {
namespace {

// Any replica can take the lead over. Each makes the held-out checks, and one that has missed any
// goes on from the last leader's notes.
//
// Between two calls of Advance it holds a part that it has yet to push. That keeps synchronous
// servers at one step while it makes a checkpoint of them.
class ReplicaTrainer : public Trainer {
 public:
  ReplicaTrainer(std::unique_ptr<NetRun> run, ParameterGroup& group)
      : run_(std::move(run)), group_(group) {}

  absl::Status Connect() override {
    ParameterGroup::Layout layout{run_->recipe().optimizer(), run_->plan().segments(),
                                  run_->total_steps(), run_->parts()};
    layout.optimizer.clear_clip_norm();  // No server has the whole gradient to measure.
    return group_.Open(layout, run_->plan().parameters(), std::exchange(averages_, {}));
  }

  absl::Status Advance(double time_used) override {
    [[maybe_unused]] const FlushDenormals flush;
    if (turn_.part) RETURN_IF_ERROR(Contribute(*turn_.part));
    ASSIGN_OR_RETURN(turn_, group_.Claim(time_used));
    if (turn_.leads && turn_.notes_steps > notes_steps_) RETURN_IF_ERROR(CatchUp());
    const bool has_news = turn_.leads && turn_.steps > run_->steps();
    if (!turn_.part && !has_news) return absl::OkStatus();
    RETURN_IF_ERROR(group_.Pull(run_->plan().parameters(), nullptr));
    if (run_->Reach(turn_.steps, turn_.time_used)) checked_at_.push_back(turn_.steps);
    if (!turn_.leads || done() || checked_at_.empty() || checked_at_.back() <= notes_steps_)
      return absl::OkStatus();
    Checkpoint notes;
    notes.Carry(checked_at_);
    run_->Carry(notes);
    return group_.KeepNotes(notes_steps_ = checked_at_.back(), notes.Pack());
  }

  bool done() const override { return turn_.leads && run_->done(); }
  bool keeps_checkpoints() const override { return turn_.leads; }

  absl::Status GatherState() override { return group_.Pull(run_->plan().parameters(), &averages_); }

  void Carry(Checkpoint& checkpoint) override {
    run_->Carry(checkpoint);
    checkpoint.Carry(checked_at_, run_->plan().parameters(), averages_.steps, averages_.means,
                     averages_.squares);
    if (!checkpoint.restoring()) averages_ = {};
  }

  absl::StatusOr<TrainedFold> Finish() override {
    ASSIGN_OR_RETURN(TrainedFold trained, run_->Finish());
    trained.steps.set_replicas(group_.replicas());
    return trained;
  }

 private:
  absl::Status CatchUp() {
    ASSIGN_OR_RETURN(const Blob packed, group_.GetNotes());
    notes_steps_ = turn_.notes_steps;
    Checkpoint notes(packed);
    std::vector<int64_t> theirs;
    notes.Carry(theirs);
    if (std::ranges::includes(checked_at_, theirs)) return absl::OkStatus();
    checked_at_ = std::move(theirs);
    run_->Carry(notes);
    if (notes.IsRestored()) return absl::OkStatus();
    return absl::UnavailableError("the net's replicas run different versions of accrete; use one");
  }

  absl::Status Contribute(ParameterGroup::Part part) {
    run_->ComputeGradients(part.step, part.index);
    const std::span<float> gradients = run_->plan().gradients();
    if (const float factor = ClipFactor(run_->recipe().optimizer(), gradients); factor < 1) {
      for (float& gradient : gradients) gradient *= factor;
    }
    absl::Status pushed = group_.Push(gradients, run_->RateFactor(part.step, turn_.time_used));
    run_->EndStep();
    return pushed;
  }

  const std::unique_ptr<NetRun> run_;
  ParameterGroup& group_;
  ParameterGroup::Averages averages_;  // Only on their way to or from a checkpoint.
  ParameterGroup::Turn turn_;
  std::vector<int64_t> checked_at_;  // The steps of the checks that its run knows of.
  int64_t notes_steps_ = 0;          // Of the latest notes that it has read or written.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Trainer>> StartReplica(const v1::Builder& builder,
                                                      const FoldInputs& inputs,
                                                      ParameterGroup& group) {
  ASSIGN_OR_RETURN(const v1::Link link, ChooseLink(builder, inputs));
  const int parts = group.is_synchronous() ? group.replicas() : 1;
  ASSIGN_OR_RETURN(std::unique_ptr<NetRun> run, NetRun::Start(builder.net(), link, inputs, parts));
  return std::make_unique<ReplicaTrainer>(std::move(run), group);
}

}  // namespace accrete
