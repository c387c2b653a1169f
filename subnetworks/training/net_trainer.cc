#include "subnetworks/training/net_trainer.h"

#include <utility>

#include "base/status.h"
#include "subnetworks/training/flush_denormals.h"
#include "subnetworks/training/net_run.h"

namespace accrete {
namespace {

// Work between two looks at the clock: about a millisecond.
constexpr double kOperationsPerAdvance = 5e7;

class NetTrainer : public Trainer {
 public:
  explicit NetTrainer(std::unique_ptr<NetRun> run)
      : run_(std::move(run)), optimizer_(run_->recipe().optimizer(), run_->plan().segments()) {}

  absl::Status Advance(double time_used) override {
    [[maybe_unused]] const FlushDenormals flush;
    Plan& plan = run_->plan();
    for (double left = kOperationsPerAdvance; left > 0; left -= run_->OperationsPerStep()) {
      const int64_t step = run_->steps();
      run_->ComputeGradients(step, /*part=*/0);
      optimizer_.Apply(plan.parameters(), plan.gradients(), run_->RateFactor(step, time_used));
      run_->EndStep();
      if (run_->Reach(step + 1, time_used)) break;
    }
    return absl::OkStatus();
  }

  bool done() const override { return run_->done(); }

  void Carry(Checkpoint& checkpoint) override {
    run_->Carry(checkpoint);
    optimizer_.Carry(checkpoint);
    checkpoint.Carry(run_->plan().parameters());
  }

  absl::StatusOr<TrainedFold> Finish() override { return run_->Finish(); }

 private:
  const std::unique_ptr<NetRun> run_;
  Optimizer optimizer_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Trainer>> StartNet(const v1::NetRecipe& recipe, const v1::Link& link,
                                                  const FoldInputs& inputs) {
  ASSIGN_OR_RETURN(std::unique_ptr<NetRun> run, NetRun::Start(recipe, link, inputs, /*parts=*/1));
  return std::make_unique<NetTrainer>(std::move(run));
}

}  // namespace accrete
