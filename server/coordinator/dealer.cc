#include "server/coordinator/dealer.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "server/coordinator/groups.h"

namespace accrete {
namespace {

// A heartbeat also brings the news that a task is no longer wanted, so it is as frequent as the
// coordinator can afford.
double HeartbeatSeconds(size_t workers, double lease_seconds) {
  constexpr double kHeartbeatsPerSecond = 400;
  return std::min(static_cast<double>(workers) / kHeartbeatsPerSecond, lease_seconds / 4);
}

}  // namespace

Dealer::Dealer(Ledger& ledger, Leases& leases, const FairShares& shares, Metrics& metrics,
               const CoordinatorOptions& options)
    : ledger_(ledger), leases_(leases), shares_(shares), metrics_(metrics), options_(options) {
  ledger_.set_listener([this] { Wake(); });
}

absl::StatusOr<v1::LeaseTaskResponse> Dealer::Await(const Request& request) {
  const auto until = std::chrono::steady_clock::now() + Seconds(request.seconds_to_wait);
  Waiter self{request};
  std::list<Waiter*>::iterator turn;
  ledger_.Batch([&] {
    ledger_.fleet().Note(request.worker, options_.clock());
    turn = line_.insert(line_.end(), &self);
    metrics_.NoteWaiting(line_.size());
    Deal();
  });
  Ledger::Lock lock = ledger_.TakeLock();
  while (!self.answer && !is_closed_ && std::chrono::steady_clock::now() < until) {
    if (turn == line_.begin()) {
      Deal();
      ledger_.CommitAll();
    }
    if (!self.answer) self.wake.wait_until(lock, until);
  }
  line_.erase(turn);
  metrics_.NoteWaiting(line_.size());
  Wake();
  return self.answer.value_or(v1::LeaseTaskResponse());
}

void Dealer::Wake() {
  if (!line_.empty() && ledger_.HasQueuedTask()) line_.front()->wake.notify_one();
}

void Dealer::Close() {
  is_closed_ = true;
  for (Waiter* waiter : line_) waiter->wake.notify_one();
}

void Dealer::Deal() {
  for (const bool holders_only : {true, false}) GoDownTheLine(holders_only);
}

void Dealer::GoDownTheLine(bool holders_only) {
  for (Waiter* waiter : line_) {
    if (waiter->answer) continue;
    if (!ledger_.HasQueuedTask()) return;
    const Request& request = waiter->request;
    const auto is_of_use = [&](const Ledger::JobPointer& job) {
      return !job->tasks().queued().empty() && IsAtHand(request.worker, *job);
    };
    if (holders_only && std::ranges::none_of(ledger_.unfinished(), is_of_use)) continue;
    const std::optional<Held> held = ChooseTask(request.worker);
    if (!held || (holders_only && !is_of_use(held->job))) continue;
    if (request.is_there && !request.is_there()) {
      waiter->answer = v1::LeaseTaskResponse();
      waiter->wake.notify_one();
      continue;
    }
    Hand(*held, *waiter);
  }
}

void Dealer::Hand(const Held& held, Waiter& waiter) {
  waiter.answer = Start(held, waiter.request);
  ledger_.CommitLater(
      held.job, [this, &waiter, job = held.job, task = held.task()](const absl::Status& committed) {
        if (committed.ok()) {
          leases_.Begin(*job, task);
          ledger_.fleet().NoteTable(task.lease().worker(), task.task().dataset());
        } else {
          waiter.answer = committed;
        }
        waiter.wake.notify_one();
      });
}

bool Dealer::IsAtHand(const v1::WorkerInfo& worker, const Job& job) const {
  return std::ranges::count(ledger_.fleet().TablesOf(worker.id()), job.search().dataset()) > 0;
}

std::optional<Held> Dealer::ChooseTask(const v1::WorkerInfo& worker) const {
  const std::vector<Ledger::JobPointer>& jobs = ledger_.unfinished();
  std::vector<Claim> claims = shares_.ClaimsOf(jobs);
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (!NextTaskFor(worker, *jobs[i], ledger_.fleet())) claims[i].queued = 0;
    claims[i].is_at_hand = IsAtHand(worker, *jobs[i]);
  }
  const std::optional<size_t> job = ChooseJob(claims);
  if (!job) return std::nullopt;
  Held held{jobs[*job], *NextTaskFor(worker, *jobs[*job], ledger_.fleet())};
  // Were it given a smaller task instead, it might never have the room.
  if (!HasRoom(worker, ledger_.LoadOf(worker.id()), held.task())) return std::nullopt;
  return held;
}

v1::LeaseTaskResponse Dealer::Start(const Held& held, const Request& request) {
  Job& job = *held.job;
  const Moment moment = ledger_.Now(job);
  if (NeedsGroup(job, held.task())) {
    v1::TaskRecord::Group group =
        FormGroup(job, held.task(), moment.slots, ledger_.CountNetsByServer());
    if (!group.servers().empty()) group.set_id(options_.new_id(8));
    job.SetGroup(held.place, group);
  }
  v1::TaskRecord::Lease holder;
  holder.set_id(leases_.NewId(held));
  holder.set_worker(request.worker.id());
  holder.set_token(request.caller.id());

  v1::LeaseTaskResponse response;
  v1::Lease& lease = *response.mutable_lease() = job.StartTask(held.place, holder, moment);
  lease.set_checkpoint_seconds(options_.checkpoint_seconds);
  if (options_.max_activity_bytes > 0) lease.set_given_at(UnixSeconds());
  lease.set_heartbeat_seconds(
      HeartbeatSeconds(ledger_.fleet().workers().size(), leases_.Length(job)));
  if (!held.task().group().servers().empty()) {
    *lease.mutable_replica() = DescribeReplica(job, held.task(), ledger_.fleet());
    lease.mutable_replica()->set_patience_seconds(
        2 * (leases_.Length(job) + Leases::kReconnectSeconds));
  }
  return response;
}

}  // namespace accrete
