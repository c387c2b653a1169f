#include "worker/task_runner.h"

#include <new>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/status.h"
#include "ensemble/mixing/inputs.h"
#include "ensemble/mixing/mix.h"
#include "ensemble/model/model_file.h"
#include "ensemble/review/review_task.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/training/estimates.h"
#include "subnetworks/training/replica_trainer.h"
#include "subnetworks/training/trainer.h"
#include "table/bagging.h"
#include "worker/elders.h"
#include "worker/training_loop.h"

namespace accrete {

struct TaskRunner::JobData {
  JobData(std::string name, Dataset unpacked)
      : hash(std::move(name)), dataset(std::move(unpacked)) {}

  const std::string hash;
  const Dataset dataset;
  const TableShape shape = ShapeOf(HeaderOf(dataset));
  const RowSample held_out{dataset, v1::MixingSpec::HELD_OUT};
  FeatureStore features{dataset};
};

namespace {

BlobFetcher FetcherOf(TaskHost& host) {
  return [&host](const std::string& hash) -> absl::StatusOr<Blob> {
    ASSIGN_OR_RETURN(const SharedBlob shared, host.GetBlob(hash));
    return shared.blob;
  };
}

absl::StatusOr<v1::TrainResult> Deliver(const TrainedFold& trained, const TableShape& shape,
                                        TaskHost& host) {
  const Blob model = PackFoldModel(trained.model);
  const std::span<const float> logits = trained.held_out_logits.values();
  v1::TrainResult result;
  ASSIGN_OR_RETURN(*result.mutable_model(), host.PutBlob(model));
  ASSIGN_OR_RETURN(*result.mutable_logits(),
                   host.PutBlob(Blob::Own(std::vector(logits.begin(), logits.end()))));
  result.mutable_cost()->set_operations(trained.operations);
  result.mutable_cost()->set_bytes(sizeof(uint64_t) + model.size());  // A section has its length.
  result.mutable_cost()->set_latency(EstimateLatency(trained.model, shape));
  *result.mutable_steps() = trained.steps;
  return result;
}

absl::Status AttachEarlierModel(const Blob& file, TaskHost& host, v1::TrainResult& result) {
  ASSIGN_OR_RETURN(const ModelFile earlier, UnpackModel(file));
  ASSIGN_OR_RETURN(*result.mutable_earlier_model(), host.PutBlob(file));
  v1::Cost& cost = *result.mutable_cost();
  cost.set_bytes(cost.bytes() + 2 * sizeof(uint64_t) + file.size());
  cost.set_latency(cost.latency() +
                   Winner(*earlier.manifest.iterations().rbegin())->cost().latency());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::TaskResult> TaskRunner::Run(const v1::Lease& lease, TaskHost& host) {
  absl::StatusOr<v1::TaskResult> result;
  try {
    result = lease.task().has_mix()      ? Mix(lease, host)
             : lease.task().has_review() ? Review(lease, host)
                                         : Train(lease, host);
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
  const v1::Builder& builder = task.builder();
  const std::optional<int> fold = task.has_refit() ? std::nullopt : std::optional(task.fold());
  ASSIGN_OR_RETURN(const Bag bag, FillBag(dataset, builder, fold, task.seed()));
  std::optional<FeatureStore> own_store;
  FeatureStore& store = bag.dataset ? own_store.emplace(*bag.dataset) : data->features;
  const std::vector<Row> held_out = fold ? ScoredRows(dataset, *fold) : std::vector<Row>();
  ASSIGN_OR_RETURN(const Inheritance inherited, FetchInheritance(task, store.dataset(), host));

  FoldInputs inputs{.store = store,
                    .training = bag.rows,
                    .held_out = held_out,
                    .seed = task.seed(),
                    .elders = inherited.elders,
                    .elders_drop_out = task.elders().drop_out(),
                    .sampled_head = bag.head,
                    .journal = host.journal(),
                    // The other folds' steps take just as long.
                    .times_steps = task.fold() == 0};
  if (task.has_refit()) inputs.refit = task.refit();
  if (builder.has_max_steps()) inputs.max_steps = builder.max_steps();
  if (inherited.teacher) inputs.teacher = &*inherited.teacher;
  const double filling = SteadySeconds();
  FillStore(builder, inputs);
  if (inputs.journal != nullptr) inputs.journal->NoteSetUp(filling);
  const double shared_seconds = SteadySeconds() - arrival;
  const std::unique_ptr<ParameterGroup> group =
      lease.has_replica() ? ConnectServers(lease.replica(), dialer_, host) : nullptr;
  const auto start = [&] {
    return group == nullptr ? StartTraining(builder, inputs)
                            : StartReplica(builder, inputs, *group);
  };
  ASSIGN_OR_RETURN(const TrainedFold trained,
                   RunTraining(lease, start, {arrival, shared_seconds}, host));

  v1::TaskResult result;
  v1::TrainResult& train = *result.mutable_train();
  ASSIGN_OR_RETURN(train, Deliver(trained, data->shape, host));
  train.set_shared_seconds(shared_seconds);
  if (!held_out.empty()) {
    train.set_loss(MeanLoss(*MakeHead(dataset.head), trained.held_out_logits.values(),
                            inputs.HeldOutTargets()));
    // The other families make no checks on the way.
    if (inputs.journal != nullptr && !builder.has_net() && !builder.has_boosted_trees())
      inputs.journal->NoteCheck(static_cast<int64_t>(train.steps().taken()), train.loss());
  }
  if (const auto earlier = dataset.earlier_models.find(builder.name());
      fold == 0 && builder.has_predictions() && earlier != dataset.earlier_models.end()) {
    RETURN_IF_ERROR(AttachEarlierModel(earlier->second, host, train));
  }
  return result;
}

absl::StatusOr<v1::TaskResult> TaskRunner::Mix(const v1::Lease& lease, TaskHost& host) {
  ASSIGN_OR_RETURN(const auto data, Load(lease, host));
  ASSIGN_OR_RETURN(const MixInputs inputs, GatherMixInputs(lease.task().mix(), data->dataset,
                                                           data->held_out, FetcherOf(host)));
  v1::TaskResult result;
  *result.mutable_mix() = accrete::Mix(lease.task().mix(), inputs);
  constexpr size_t kLargestResult = 32'000'000;  // It travels as one message.
  if (result.ByteSizeLong() <= kLargestResult) return result;
  return BadInput("the candidates' weights take over ", kLargestResult / 1'000'000,
                  " MB; use narrower last layers, or fewer candidates");
}

absl::StatusOr<v1::TaskResult> TaskRunner::Review(const v1::Lease& lease, TaskHost& host) {
  ASSIGN_OR_RETURN(const auto data, Load(lease, host));
  v1::TaskResult result;
  ASSIGN_OR_RETURN(*result.mutable_review(),
                   RunReview(lease.task().review(), data->dataset, FetcherOf(host)));
  return result;
}

}  // namespace accrete
