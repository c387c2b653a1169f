#include "worker/task_runner.h"

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/status.h"
#include "ensemble/mixing/held_out.h"
#include "ensemble/mixing/mix.h"
#include "subnetworks/training/trainer.h"
#include "table/dataset.h"

namespace accrete {

struct TaskRunner::JobData {
  std::string hash;
  Dataset dataset;
  HeldOutRows held_out;
};

absl::StatusOr<v1::TaskResult> TaskRunner::Run(const v1::Lease& lease,
                                               const std::stop_token& stop) {
  absl::StatusOr<v1::TaskResult> result;
  try {
    result = lease.task().has_mix() ? Mix(lease) : Train(lease, stop);
  } catch (const std::bad_alloc&) {
    result =
        absl::ResourceExhaustedError("the worker ran out of memory; give it more, or fewer slots");
  }
  const absl::Status& status = result.status();
  if (status.ok() || absl::IsCancelled(status) || absl::IsUnavailable(status) ||
      absl::IsAborted(status))
    return result;
  v1::TaskResult failed;
  failed.set_failure(std::string(status.message()));
  return failed;
}

absl::StatusOr<std::shared_ptr<const TaskRunner::JobData>> TaskRunner::Load(
    const v1::Lease& lease) {
  const std::string& hash = lease.task().dataset();
  // Held throughout, so that several slots fetch a table once.
  const std::lock_guard lock(mutex_);
  if (latest_ == nullptr || latest_->hash != hash) {
    ASSIGN_OR_RETURN(const Blob blob, client_.GetBlob(lease.id(), hash));
    ASSIGN_OR_RETURN(Dataset dataset, UnpackDataset(blob));
    HeldOutRows held_out(dataset);
    latest_ = std::make_shared<JobData>(JobData{hash, std::move(dataset), std::move(held_out)});
  }
  return latest_;
}

absl::StatusOr<v1::TaskResult> TaskRunner::Train(const v1::Lease& lease,
                                                 const std::stop_token& stop) {
  const double deadline = SteadySeconds() + lease.seconds();
  const v1::TrainTask& task = lease.task().train();
  ASSIGN_OR_RETURN(const auto data, Load(lease));
  const std::vector<Row> training = data->dataset.folds.Training(task.fold());
  const std::vector<Row> held_out = data->dataset.folds.HeldOut(task.fold());
  ASSIGN_OR_RETURN(const auto trainer,
                   StartTraining(task.builder(), {data->dataset, training, held_out, task.seed()}));

  const double start = SteadySeconds();
  while (!trainer->done()) {
    if (stop.stop_requested()) return absl::CancelledError("the task was stopped");
    const double time_used = deadline > start ? (SteadySeconds() - start) / (deadline - start) : 1;
    RETURN_IF_ERROR(trainer->Advance(lease.has_seconds() ? time_used : 0));
  }
  ASSIGN_OR_RETURN(const TrainedFold trained, trainer->Finish());

  const Blob model = Blob::Own(trained.model.SerializeAsString());
  const std::span<const float> logits = trained.held_out_logits.values();
  v1::TaskResult result;
  v1::TrainResult& train = *result.mutable_train();
  ASSIGN_OR_RETURN(*train.mutable_model(), client_.PutBlob(lease.id(), model));
  ASSIGN_OR_RETURN(
      *train.mutable_logits(),
      client_.PutBlob(lease.id(), Blob::Own(std::vector(logits.begin(), logits.end()))));
  train.mutable_cost()->set_operations(trained.operations);
  train.mutable_cost()->set_bytes(model.size());
  train.set_best_at(trained.best_at);
  return result;
}

absl::StatusOr<v1::TaskResult> TaskRunner::Mix(const v1::Lease& lease) {
  ASSIGN_OR_RETURN(const auto data, Load(lease));
  std::vector<Matrix<float>> logits;
  for (const v1::MixTask::Subnetwork& subnetwork : lease.task().mix().subnetworks()) {
    std::vector<Blob> folds;
    for (const std::string& hash : subnetwork.logits()) {
      ASSIGN_OR_RETURN(folds.emplace_back(), client_.GetBlob(lease.id(), hash));
    }
    ASSIGN_OR_RETURN(logits.emplace_back(), data->held_out.Gather(folds));
  }
  v1::TaskResult result;
  *result.mutable_mix() =
      accrete::Mix(lease.task().mix(), data->dataset.head, data->held_out.targets(), logits);
  return result;
}

}  // namespace accrete
