#include "worker/task_runner.h"

#include <new>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/status.h"
#include "ensemble/mixing/held_out.h"
#include "ensemble/mixing/mix.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/training/estimates.h"
#include "subnetworks/training/replica_trainer.h"
#include "subnetworks/training/trainer.h"
#include "table/dataset.h"
#include "worker/training_loop.h"

namespace accrete {

struct TaskRunner::JobData {
  JobData(std::string name, Dataset unpacked)
      : hash(std::move(name)), dataset(std::move(unpacked)) {}

  const std::string hash;
  const Dataset dataset;
  const TableShape shape = ShapeOf(HeaderOf(dataset));
  const HeldOutRows held_out{dataset};
  FeatureStore features{dataset};
};

namespace {

std::vector<Row> TrainingRows(const Dataset& dataset, const v1::TrainTask& task) {
  std::vector<Row> rows =
      task.has_refit() ? RowRange(0, dataset.table.rows) : dataset.folds.Training(task.fold());
  if (!task.builder().has_max_rows()) return rows;
  // Tasks share the sample, and with it the features that were learned from it.
  return SampleRows(rows, task.builder().max_rows(), /*seed=*/task.fold());
}

}  // namespace

absl::StatusOr<v1::TaskResult> TaskRunner::Run(const v1::Lease& lease, TaskHost& host) {
  absl::StatusOr<v1::TaskResult> result;
  try {
    result = lease.task().has_mix() ? Mix(lease, host) : Train(lease, host);
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError(
        "the worker ran out of memory; give it more, or fewer slots");
  }
  const absl::Status& status = result.status();
  if (status.ok() || absl::IsCancelled(status) || absl::IsResourceExhausted(status) ||
      absl::IsUnavailable(status)) {
    return result;
  }
  v1::TaskResult failed;
  failed.set_failure(std::string(status.message()));
  return failed;
}

absl::StatusOr<std::shared_ptr<TaskRunner::JobData>> TaskRunner::Load(const v1::Lease& lease,
                                                                      TaskHost& host) {
  const std::string& hash = lease.task().dataset();
  // Held throughout, so that several slots fetch a table once.
  const std::lock_guard lock(mutex_);
  if (latest_ == nullptr || latest_->hash != hash) {
    latest_ = nullptr;
    ASSIGN_OR_RETURN(const SharedBlob packed, host.GetBlob(hash));
    ASSIGN_OR_RETURN(Dataset dataset, UnpackDataset(packed.blob));
    latest_ = std::make_shared<JobData>(hash, std::move(dataset));
  }
  return latest_;
}

absl::StatusOr<v1::TaskResult> TaskRunner::Train(const v1::Lease& lease, TaskHost& host) {
  const double arrival = SteadySeconds();
  const v1::TrainTask& task = lease.task().train();
  ASSIGN_OR_RETURN(const auto data, Load(lease, host));
  const Dataset& dataset = data->dataset;
  const std::vector<Row> training = TrainingRows(dataset, task);
  const std::vector<Row> held_out =
      task.has_refit() ? std::vector<Row>() : dataset.folds.HeldOut(task.fold());
  const FoldInputs inputs{data->features, training, held_out, task.seed(),
                          task.has_refit() ? std::optional(task.refit()) : std::nullopt};
  FillStore(task.builder(), inputs);
  const double shared_seconds = SteadySeconds() - arrival;
  const std::unique_ptr<ParameterGroup> group =
      lease.has_replica() ? ConnectServers(lease.replica(), dialer_, host) : nullptr;
  const auto start = [&] {
    return group == nullptr ? StartTraining(task.builder(), inputs)
                            : StartReplica(task.builder(), inputs, *group);
  };
  ASSIGN_OR_RETURN(const TrainedFold trained,
                   RunTraining(lease, start, {arrival, shared_seconds}, host));

  const Blob model = PackFoldModel(trained.model);
  const std::span<const float> logits = trained.held_out_logits.values();
  v1::TaskResult result;
  v1::TrainResult& train = *result.mutable_train();
  ASSIGN_OR_RETURN(*train.mutable_model(), host.PutBlob(model));
  ASSIGN_OR_RETURN(*train.mutable_logits(),
                   host.PutBlob(Blob::Own(std::vector(logits.begin(), logits.end()))));
  train.mutable_cost()->set_operations(trained.operations);
  train.mutable_cost()->set_bytes(sizeof(uint64_t) + model.size());  // A section has its length.
  train.mutable_cost()->set_latency(EstimateLatency(trained.model, data->shape));
  train.set_shared_seconds(shared_seconds);
  *train.mutable_steps() = trained.steps;
  if (!held_out.empty())
    train.set_loss(MeanLoss(*MakeHead(dataset.head), logits, dataset.targets.Select(held_out)));
  return result;
}

absl::StatusOr<v1::TaskResult> TaskRunner::Mix(const v1::Lease& lease, TaskHost& host) {
  ASSIGN_OR_RETURN(const auto data, Load(lease, host));
  std::vector<Matrix<float>> logits;
  for (const v1::MixTask::Subnetwork& subnetwork : lease.task().mix().subnetworks()) {
    std::vector<Blob> folds;
    for (const std::string& hash : subnetwork.logits()) {
      ASSIGN_OR_RETURN(const SharedBlob fold, host.GetBlob(hash));
      folds.push_back(fold.blob);
    }
    ASSIGN_OR_RETURN(logits.emplace_back(), data->held_out.Gather(folds));
  }
  v1::TaskResult result;
  *result.mutable_mix() =
      accrete::Mix(lease.task().mix(), data->dataset.head, data->held_out.targets(), logits);
  return result;
}

}  // namespace accrete
