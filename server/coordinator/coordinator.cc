#include "server/coordinator/coordinator.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "base/log.h"
#include "base/secret.h"
#include "base/status.h"
#include "base/text.h"
#include "ensemble/model/model_file.h"
#include "proto/spec/resolve.h"

namespace accrete {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double kUploadSeconds = 600;
constexpr double kSweepSeconds = 1;
constexpr int kMostSlots = 4096;

std::set<std::string> InputsOf(const v1::Task& task) {
  std::set<std::string> hashes = {task.dataset()};
  for (const v1::MixTask::Subnetwork& subnetwork : task.mix().subnetworks()) {
    hashes.insert(subnetwork.logits().begin(), subnetwork.logits().end());
  }
  return hashes;
}

}  // namespace

std::string Coordinator::UploadDataset(const Blob& dataset) {
  std::string hash = Hash(dataset.bytes());
  const std::lock_guard lock(mutex_);
  blobs_.Put(hash, dataset);
  uploads_[hash] = clock_() + kUploadSeconds;
  return hash;
}

absl::StatusOr<v1::JobStatus> Coordinator::SubmitJob(const v1::SubmitJobRequest& request) {
  const double arrival = clock_();
  ASSIGN_OR_RETURN(v1::JobSpec spec, ResolveSpec(request.spec()));
  if (!std::isfinite(request.seconds_spent()) || request.seconds_spent() < 0) {
    return BadInput("seconds_spent must be a number from 0 up");
  }
  const std::optional<Blob> blob = blobs_.Get(request.dataset());
  if (!blob)
    return absl::NotFoundError("there is no such data set; upload it, then submit the job");
  ASSIGN_OR_RETURN(const Dataset dataset, UnpackDataset(*blob));
  Search search(std::move(spec), ShapeOf(dataset), request.dataset());

  const std::lock_guard lock(mutex_);
  auto job = std::make_unique<Job>(RandomHex(8), std::move(search),
                                   request.seconds_spent() + clock_() - arrival, Now().slots);
  Log(absl::StrCat("job ", job->id(), " submitted, with ",
                   Count(dataset.split.training_rows(), "row")));
  blobs_.Put(request.dataset(), *blob);  // In case its upload has expired meanwhile.
  active_.push_back(job.get());
  jobs_.push_back(std::move(job));
  changed_.notify_all();
  return active_.back()->Status(clock_());
}

std::vector<v1::JobStatus> Coordinator::ListJobs() {
  const std::lock_guard lock(mutex_);
  std::vector<v1::JobStatus> statuses;
  statuses.reserve(jobs_.size());
  for (const std::unique_ptr<Job>& job : jobs_) statuses.push_back(job->Status(clock_()));
  return statuses;
}

absl::StatusOr<v1::JobStatus> Coordinator::CancelJob(const std::string& id) {
  const std::lock_guard lock(mutex_);
  ASSIGN_OR_RETURN(Job * job, FindJob(id));
  job->Cancel(clock_());
  Settle();
  return job->Status(clock_());
}

absl::StatusOr<Blob> Coordinator::DownloadModel(const std::string& id) {
  ModelFile model;
  {
    const std::lock_guard lock(mutex_);
    ASSIGN_OR_RETURN(const Job* job, FindJob(id));
    if (job->search().incumbent() == nullptr) {
      return absl::FailedPreconditionError(absl::StrCat(
          "job ", id, " has no model",
          job->ended() ? ": " + job->Status(0).reason() : " yet; `accrete wait` waits for it"));
    }
    model.manifest = job->search().Manifest();
    for (const std::string& hash : job->search().ModelBlobs()) {
      const std::optional<Blob> fold = blobs_.Get(hash);
      if (!fold)
        return absl::DataLossError(absl::StrCat("a part of job ", id, "'s model is missing"));
      model.folds.push_back(*fold);
    }
  }
  return PackModel(model);
}

absl::StatusOr<Coordinator::News> Coordinator::ReadJob(const std::string& id, size_t first,
                                                       double wait) {
  std::unique_lock lock(mutex_);
  ASSIGN_OR_RETURN(const Job* job, FindJob(id));
  const std::vector<v1::IterationReport>& reports = job->search().reports();
  changed_.wait_for(lock, Seconds(wait), [&] { return job->ended() || reports.size() > first; });
  const auto unread = std::span(reports).subspan(std::min(first, reports.size()));
  return News{job->Status(clock_()), {unread.begin(), unread.end()}};
}

std::optional<v1::Lease> Coordinator::LeaseTask(const v1::WorkerInfo& worker, double wait) {
  std::unique_lock lock(mutex_);
  NoteWorker(worker);
  const auto place = waiting_.insert(waiting_.end(), &worker);
  const bool served = changed_.wait_for(
      lock, Seconds(wait), [&] { return place == waiting_.begin() && NextJob() != nullptr; });
  waiting_.erase(place);
  changed_.notify_all();
  if (!served) return std::nullopt;

  Job* job = NextJob();
  v1::Lease lease = job->StartTask(Now());
  lease.set_id(RandomHex(16));
  leases_[lease.id()] = {job, worker.id(), lease.task().id(), clock_() + job->LeaseSeconds(),
                         InputsOf(lease.task())};
  return lease;
}

v1::HeartbeatResponse Coordinator::Heartbeat(const v1::HeartbeatRequest& request) {
  const std::lock_guard lock(mutex_);
  NoteWorker(request.worker());
  v1::HeartbeatResponse response;
  for (const std::string& id : request.leases()) {
    if (const auto found = leases_.find(id); found != leases_.end()) {
      found->second.expires = clock_() + found->second.job->LeaseSeconds();
    } else {
      response.add_revoked(id);
    }
  }
  return response;
}

absl::StatusOr<Blob> Coordinator::GetBlob(const std::string& lease, const std::string& hash) {
  const std::lock_guard lock(mutex_);
  ASSIGN_OR_RETURN(const Lease* held, FindLease(lease));
  const std::optional<Blob> blob = held->blobs.contains(hash) ? blobs_.Get(hash) : std::nullopt;
  if (!blob) return absl::PermissionDeniedError("that blob is not one of this task's");
  return *blob;
}

absl::StatusOr<std::string> Coordinator::PutBlob(const std::string& lease, const Blob& blob) {
  std::string hash = Hash(blob.bytes());
  const std::lock_guard lock(mutex_);
  ASSIGN_OR_RETURN(Lease * held, FindLease(lease));
  held->blobs.insert(hash);
  blobs_.Put(hash, blob);
  return hash;
}

absl::Status Coordinator::CompleteTask(const v1::CompleteTaskRequest& request) {
  const std::lock_guard lock(mutex_);
  ASSIGN_OR_RETURN(const Lease* lease, FindLease(request.lease()));
  const v1::TaskResult& result = request.result();
  if (result.has_train() && !(lease->blobs.contains(result.train().model()) &&
                              lease->blobs.contains(result.train().logits()))) {
    return absl::PermissionDeniedError("the result names a blob that this task did not put");
  }
  if (request.has_result()) {
    lease->job->FinishTask(lease->task, result, Now());
  } else {
    lease->job->RequeueTask(lease->task, clock_());
  }
  Settle();
  return absl::OkStatus();
}

void Coordinator::Tick() {
  const std::lock_guard lock(mutex_);
  const double now = clock_();
  std::erase_if(workers_, [&](const auto& entry) { return entry.second.expires <= now; });
  for (const auto& [id, lease] : leases_) {
    if (lease.expires > now) continue;
    Log(absl::StrCat("job ", lease.job->id(), ": task ", lease.task,
                     " lost its worker and goes to another"));
    workers_.erase(lease.worker);
    lease.job->RequeueTask(lease.task, now);
  }
  for (Job* job : active_) job->Tick(Now());
  Settle();

  if (now < next_sweep_) return;
  next_sweep_ = now + kSweepSeconds;
  std::erase_if(uploads_, [&](const auto& entry) { return entry.second <= now; });
  std::set<std::string> live;
  for (const auto& [hash, expires] : uploads_) live.insert(hash);
  for (const auto& [id, lease] : leases_) live.insert(lease.blobs.begin(), lease.blobs.end());
  for (const std::unique_ptr<Job>& job : jobs_) live.merge(job->LiveBlobs());
  blobs_.KeepOnly(live);
}

absl::StatusOr<Job*> Coordinator::FindJob(const std::string& id) {
  const auto found = std::ranges::find(jobs_, id, &Job::id);
  if (found != jobs_.end()) return found->get();
  return absl::NotFoundError(
      absl::StrCat("there is no job ", Quote(id), "; `accrete status` lists them"));
}

absl::StatusOr<Coordinator::Lease*> Coordinator::FindLease(const std::string& id) {
  const auto found = leases_.find(id);
  if (found == leases_.end()) return absl::AbortedError("the lease is over");
  return &found->second;
}

Job* Coordinator::NextJob() const {
  std::vector<Backlog> backlogs(active_.size());
  std::ranges::transform(active_, backlogs.begin(), &Job::backlog);
  const std::optional<size_t> chosen = ChooseJob(backlogs);
  return chosen ? active_[*chosen] : nullptr;
}

Moment Coordinator::Now() const {
  size_t slots = 0;
  for (const auto& [id, worker] : workers_) slots += worker.slots;
  return {clock_(),
          static_cast<int>(std::max<size_t>(1, slots / std::max<size_t>(1, active_.size())))};
}

void Coordinator::NoteWorker(const v1::WorkerInfo& worker) {
  const int slots = std::clamp(worker.slots(), 1, kMostSlots);
  if (!workers_.contains(worker.id()))
    Log(absl::StrCat("worker ", Quote(worker.id()), " joined with ", Count(slots, "slot")));
  workers_[worker.id()] = {slots, clock_() + Job::kLongestLease};
}

// Follows every change to a job, so that a lease exists exactly as long as its task runs.
void Coordinator::Settle() {
  std::erase_if(leases_,
                [](const auto& entry) { return !entry.second.job->IsRunning(entry.second.task); });
  std::erase_if(active_, [](const Job* job) { return job->ended(); });
  changed_.notify_all();
}

}  // namespace accrete
