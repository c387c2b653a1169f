#include <string>
#include <vector>

#include "server/coordinator/activity_log.h"
#include "tests/server/coordinator_fixture.h"

namespace accrete {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

v1::Activity ActivityOf(const std::string& job, uint64_t task, size_t bytes = 0) {
  v1::Activity activity;
  activity.set_job(job);
  activity.set_task(task);
  activity.set_host(std::string(bytes, 'x'));
  return activity;
}

std::vector<uint64_t> TasksIn(const v1::ActivityPage& page) {
  std::vector<uint64_t> tasks;
  for (const v1::Activity& activity : page.activities()) tasks.push_back(activity.task());
  return tasks;
}

TEST(ActivityLog, ForgetsTheOldestOfAnyJobPastItsCapacity) {
  ActivityLog log(350'000);
  for (uint64_t task = 0; const char* job : {"a", "b", "a", "c", "a"})
    log.Add("token", ActivityOf(job, task++, 100'000));
  EXPECT_THAT(TasksIn(log.Read("a", {})), ElementsAre(2, 4));
  EXPECT_THAT(TasksIn(log.Read("b", {})), IsEmpty());

  log.Add("token", ActivityOf("b", 5, 400'000));
  log.Forget("a");
  for (const uint64_t task : {6, 7}) log.Add("token", ActivityOf("c", task, 100'000));
  EXPECT_THAT(TasksIn(log.Read("c", {})), ElementsAre(3, 6, 7));
}

TEST(ActivityLog, GoesOnFromItsOwnBookmarkAndStartsOverFromAnothers) {
  ActivityLog log(10'000'000);
  ActivityLog restarted(10'000'000);
  for (const uint64_t task : {0, 1, 2}) log.Add("token", ActivityOf("a", task, 600'000));
  restarted.Add("token", ActivityOf("a", 3));
  const v1::ActivityPage first = log.Read("a", {});
  const v1::ActivityPage second = log.Read("a", first.next());
  EXPECT_THAT(TasksIn(first), ElementsAre(0, 1));
  EXPECT_THAT(TasksIn(second), ElementsAre(2));
  EXPECT_THAT(TasksIn(log.Read("a", second.next())), IsEmpty());
  EXPECT_THAT(TasksIn(restarted.Read("a", second.next())), ElementsAre(3));
}

class ActivityTest : public CoordinatorTest {
 protected:
  void TellByHeartbeat(const v1::TokenInfo& caller, const v1::Lease& lease,
                       const v1::Activity& activity) {
    v1::HeartbeatRequest request;
    *request.mutable_worker() = info_;
    request.add_leases(lease.id());
    *request.add_activities() = activity;
    dispatcher().Heartbeat(caller, request);
  }

  absl::Status TellAtTheEnd(const v1::TokenInfo& caller, const v1::Lease& lease,
                            const v1::Activity& activity) {
    v1::CompleteTaskRequest request;
    request.set_lease(lease.id());
    *request.mutable_activity() = activity;
    return dispatcher().CompleteTask(caller, request);
  }

  std::vector<uint64_t> TasksOf(const std::string& job) {
    return TasksIn(Must(desk().ReadActivity(user_, job, {})));
  }

  const std::string job_ = Submit("iterations: 1");
};

TEST_F(ActivityTest, IsForTheOwnerAndAdministrators) {
  TellByHeartbeat(worker_, Lease(), ActivityOf(job_, 1));
  EXPECT_THAT(TasksOf(job_), ElementsAre(1));
  EXPECT_THAT(TasksIn(Must(desk().ReadActivity(Caller("root", v1::TokenInfo::ADMIN), job_, {}))),
              ElementsAre(1));
  EXPECT_TRUE(absl::IsNotFound(desk().ReadActivity(Caller("eve"), job_, {}).status()));
}

TEST_F(ActivityTest, ComesOnlyFromTokensThatHaveWorkedOnTheJob) {
  const v1::Lease lease = Lease();
  const std::string other_job = Submit("iterations: 2");
  const v1::TokenInfo stranger = Caller("stranger", v1::TokenInfo::WORKER);
  TellByHeartbeat(worker_, lease, ActivityOf(job_, 1));
  TellByHeartbeat(stranger, lease, ActivityOf(job_, 2));
  EXPECT_TRUE(absl::IsAborted(TellAtTheEnd(stranger, lease, ActivityOf(job_, 3))));
  TellByHeartbeat(worker_, lease, ActivityOf(other_job, 4));
  Must(TellAtTheEnd(worker_, lease, ActivityOf(other_job, 5)));
  EXPECT_THAT(TasksOf(job_), ElementsAre(1));
  EXPECT_THAT(TasksOf(other_job), IsEmpty());
}

TEST_F(ActivityTest, IsTakenFromATaskThatWasDropped) {
  const v1::Lease first = Lease();
  const v1::Lease second = Lease();
  Must(TellAtTheEnd(worker_, first, ActivityOf(job_, 1)));
  Must(desk().Cancel(user_, job_));
  EXPECT_TRUE(absl::IsAborted(TellAtTheEnd(worker_, second, ActivityOf(job_, 2))));
  EXPECT_THAT(TasksOf(job_), ElementsAre(1, 2));
}

TEST_F(ActivityTest, IsNotStoredAndGoesOnAfterARestart) {
  const v1::Lease lease = Lease();
  TellByHeartbeat(worker_, lease, ActivityOf(job_, 1));
  Restart();
  TellByHeartbeat(worker_, lease, ActivityOf(job_, 2));
  EXPECT_THAT(TasksOf(job_), ElementsAre(2));
}

TEST_F(ActivityTest, IsNotAskedForWithoutMemoryForIt) {
  EXPECT_TRUE(Lease().has_given_at());
  options_.max_activity_bytes = 0;
  Restart();
  const v1::Lease lease = Lease();
  EXPECT_TRUE(lease.has_task());
  EXPECT_FALSE(lease.has_given_at());
}

}  // namespace
}  // namespace accrete
