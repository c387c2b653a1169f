#ifndef ACCRETE_WORKER_LEASED_TASK_H_
#define ACCRETE_WORKER_LEASED_TASK_H_

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "base/clock.h"
#include "worker/activity_reporter.h"
#include "worker/blob_cache.h"
#include "worker/work_client.h"

namespace accrete {

using BlobReader = std::function<absl::StatusOr<Blob>(const std::string& hash)>;

// A worker's side of one lease. It waits out a coordinator that is away or has a full disk, so that
// neither costs the task its work. Any thread may call Give and TakeActivity, and one at a time the
// rest.
class LeasedTask : public TaskHost {
 public:
  // The last three outlive the task. `shortcut`, unless it is empty, takes the place of fetching.
  LeasedTask(v1::Lease lease, const Slot& slot, const WorkClient& client, BlobCache& cache,
             const BlobReader& shortcut);

  const v1::Lease& lease() const { return lease_; }
  // A milder order than an earlier one is ignored.
  void Give(Order order);
  // Of the lease. One thread sends all the heartbeats, and alone may call these two.
  double renewal_due() const { return renewed_at_ + lease_.heartbeat_seconds(); }
  void NoteRenewal(double now) { renewed_at_ = now; }
  // For a heartbeat to take along, now and then.
  std::optional<v1::Activity> TakeActivity();
  // A mix task reads hundreds of blobs, and a job's next iterations wait for it. This brings the
  // small ones into the cache in a few calls. GetBlob deals with any that it misses.
  void FetchAhead();
  // Tells the coordinator how an Executor's run has ended.
  void Conclude(const absl::StatusOr<v1::TaskResult>& outcome);

  absl::StatusOr<SharedBlob> GetBlob(const std::string& hash) override;
  absl::StatusOr<std::string> PutBlob(const Blob& blob) override;
  void SaveCheckpoint(const Blob& checkpoint) override;
  Order order() override { return order_; }
  Journal* journal() override { return reporter_ ? &reporter_->journal() : nullptr; }

 private:
  template <typename Attempt>
  auto Insist(Attempt attempt);
  // The slot counts as transferring while the result lives.
  auto Transferring();
  void Log(absl::string_view event, absl::string_view detail) const;

  const v1::Lease lease_;
  const WorkClient& client_;
  BlobCache& cache_;
  const BlobReader& shortcut_;
  const std::unique_ptr<ActivityReporter> reporter_;  // Null unless the lease asks for activity.
  std::atomic<Order> order_ = Order::kGoOn;
  double renewed_at_ = SteadySeconds();
  std::stop_source leaving_;
  std::stop_source dropped_;
};

}  // namespace accrete

#endif  // ACCRETE_WORKER_LEASED_TASK_H_
