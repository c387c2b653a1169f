// Leases, deadlines and shares.

#include "tests/server/coordinator_fixture.h"

namespace accrete {
namespace {

using testing::HasSubstr;

TEST_F(CoordinatorTest, GivesAnExpiredLeaseToAnotherWorkerAndIgnoresTheLateAnswer) {
  Submit("iterations: 1");
  const v1::Lease first = Lease();
  Pass(kLease - 1);
  EXPECT_FALSE(IsRevoked(first));
  Pass(kLease - 1);
  EXPECT_FALSE(IsRevoked(first));
  Pass(kLease + 1);
  EXPECT_TRUE(IsRevoked(first));

  const v1::Lease second = Lease();
  EXPECT_EQ(second.task().id(), first.task().id());
  EXPECT_TRUE(absl::IsAborted(Complete(first)));
  Must(Complete(second));
  EXPECT_TRUE(absl::IsAborted(Complete(second)));
}

TEST_F(CoordinatorTest, WaitsLessForALostWorkerInAShortJobAndGivesItsTaskTimeAgain) {
  Submit("time: 20s");
  const v1::Lease lost = Lease();
  Pass(2.1);
  const v1::Lease again = Lease();
  EXPECT_EQ(again.task().id(), lost.task().id());
  EXPECT_GT(again.seconds(), 0.8 * lost.seconds());
}

TEST_F(CoordinatorTest, GivesTheNextAttemptTheLatestCheckpointAndKeepsNoOther) {
  Submit("iterations: 1");
  const v1::Lease first = Lease();
  Must(Put(first, Blob::Own(std::string("early")), /*is_checkpoint=*/true));
  Must(Put(first, Blob::Own(std::string("late")), /*is_checkpoint=*/true));
  Pass(kLease + 1);
  const v1::Lease second = Lease();
  EXPECT_EQ(Must(Fetch(second, second.checkpoint())).bytes(), "late");
  EXPECT_EQ(CountBlobs(), 2);
}

TEST_F(CoordinatorTest, NeverCountsALostWorkerAgainstItsTask) {
  const std::string job = Submit("iterations: 1");
  for (int loss = 0; loss < 10; ++loss) {
    HandBack(Lease());
    EXPECT_EQ(Lease().task().id(), 1);
    Pass(kLease + 1);
  }
  CompleteAll();
  EXPECT_EQ(Read(job).reports[0].subnetworks(0).failure(), "");
}

TEST_F(CoordinatorTest, SetsATaskAsideAtItsThirdCrashAndGoesOn) {
  const std::string job = Submit("iterations: 1");
  for (int crash = 0; crash < 3; ++crash) {
    const v1::Lease lease = Lease();
    EXPECT_EQ(lease.task().id(), 1);
    EXPECT_EQ(lease.checkpoint().empty(), crash != 1);
    Must(Put(lease, Blob::Own(lease.id()), /*is_checkpoint=*/true));
    HandBack(lease, "SIGSEGV");
    Restart();
  }
  CompleteNext(2 + 1);  // Not its other fold.
  EXPECT_EQ(Read(job).reports.at(0).subnetworks(0).failure(), "its task crashed 3 times: SIGSEGV");
  EXPECT_TRUE(Read(job).reports[0].subnetworks(1).included());
}

TEST_F(CoordinatorTest, LetsNoSickWorkerUseUpATasksCrashesWhileAHealthyOneIsThere) {
  Lease();
  const std::string job = Submit("iterations: 1");
  info_ = WorkerNamed("sick");
  for (int task = 0; task < 4; ++task) HandBack(Lease(), "SIGILL");
  EXPECT_EQ(Lease().id(), "");
  info_ = WorkerNamed("w");
  CompleteAll();
  EXPECT_EQ(Read(job).reports.at(0).subnetworks(0).failure(), "");
}

TEST_F(CoordinatorTest, GivesEveryJobItsTurnHoweverManyWantOneSlot) {
  for (int job = 0; job < 24; ++job) {
    user_ = Caller(job < 12 ? "ada" : absl::StrCat("user", job));
    Submit("iterations: 1");
  }
  std::map<std::string, int> seconds;
  v1::Lease lease = Lease();
  for (int second = 0; second < 12 * 13 * 11; ++second) {
    Pass(1);
    ++seconds[lease.job()];
    if (Heartbeat(lease).recalled().empty()) continue;
    HandBack(lease);
    lease = Lease();
  }
  EXPECT_EQ(seconds.size(), 24);
  int adas = 0;
  const v1::ListJobsResponse listed = Must(desk().ListJobs(Caller("ada"), {}));
  for (const v1::JobStatus& job : listed.jobs()) adas += seconds[job.id()];
  EXPECT_NEAR(adas, 12 * 11, 11);
}

TEST_F(CoordinatorTest, GivesAWorkerOnlyWhatFitsItsMemoryAndSaysWhenNoneHasEnough) {
  Must(Upload(Table()));
  v1::SubmitJobRequest request = Submission("");
  *request.mutable_spec() = Spec(
      "{iterations: 1, generator: {pool: {builders: [{name: large, net: {hidden: [4096, 4096]}}, "
      "{name: small, net: {}}]}}}");
  const std::string job = Must(desk().Submit(user_, request)).id();
  info_.set_memory_bytes(100'000'000);
  CompleteNext(2);
  EXPECT_EQ(Lease().id(), "");
  EXPECT_THAT(Read(job).status.waiting(),
              testing::ContainsRegex("needs at least 3.. MB .* largest worker has 100 MB"));

  info_ = WorkerNamed("large", 2);
  info_.set_memory_bytes(500'000'000);
  const v1::Lease first = Lease();
  EXPECT_EQ(Lease().id(), "");
  Must(Complete(first));
  CompleteAll();
  EXPECT_EQ(Read(job).status.state(), v1::JobStatus::FINISHED);
}

TEST_F(CoordinatorTest, PlansATimedJobForTheSlotsThatMemoryFillsAndGoesOnWithoutWhatFitsNowhere) {
  info_.set_slots(16);
  info_.set_memory_bytes(500'000'000);
  Must(Upload(Table()));
  v1::SubmitJobRequest request = Submission("");
  *request.mutable_spec() = Spec(
      "{time: 100s, generator: {pool: {builders: [{name: large, net: {hidden: [4096, 4096]}}, "
      "{name: huge, net: {hidden: [8192, 8192], epochs: 11}}]}}}");
  const std::string job = Must(desk().Submit(user_, request)).id();
  const v1::Lease first = Lease();
  EXPECT_LT(first.seconds(), 30);
  Must(Complete(first));
  CompleteNext(1);
  Pass(1);
  CompleteNext(1);
  EXPECT_TRUE(Read(job).status.has_model());
  EXPECT_EQ(Read(job).reports.at(0).subnetworks(1).failure(), "no worker has the memory for it");
}

TEST_F(CoordinatorTest, RecallsATaskWhoseMemoryAnotherUserIsDue) {
  info_.set_slots(8);
  info_.set_memory_bytes(800'000'000);
  v1::SubmitJobRequest request = Submission("");
  *request.mutable_spec() = Spec(
      "{iterations: 1, generator: {pool: {builders: {name: large, net: {hidden: [4096, 4096]}}}}}");
  Must(Upload(Table()));
  Must(desk().Submit(user_, request));
  const v1::Lease first = Lease();
  const v1::Lease second = Lease();
  user_ = Caller("ben");
  Must(Upload(Table()));
  Must(desk().Submit(user_, request));
  EXPECT_EQ(Lease().id(), "");
  Pass(3);
  EXPECT_EQ(Heartbeat(first).recalled_size() + Heartbeat(second).recalled_size(), 1);
}

TEST_F(CoordinatorTest, KeepsALeaseAndTheJobsTimeAcrossARestart) {
  const std::string job = Submit("time: 100s");
  const v1::Lease lease = Lease();
  now_ += 4;
  Must(Put(lease, Blob::Own(lease.id()), /*is_checkpoint=*/true));
  now_ += 5000;
  Restart();
  Pass(1);
  EXPECT_EQ(Read(job).status.seconds(), 5);
  Must(Complete(lease));
}

TEST_F(CoordinatorTest, LetsALeaseReachOnlyItsOwnBlobs) {
  Submit("iterations: 1");
  const v1::Lease mine = Lease();
  const v1::Lease other = Lease();
  Must(Complete(other));
  Must(Fetch(mine, mine.task().dataset()));
  const v1::TaskResult others = ResultOf(other.task());
  for (const std::string& hash :
       {others.train().model(), std::string(), std::string("../store.db")})
    EXPECT_TRUE(absl::IsPermissionDenied(Fetch(mine, hash).status()));
  v1::CompleteTaskRequest claim;
  claim.set_lease(mine.id());
  *claim.mutable_result() = others;
  EXPECT_TRUE(absl::IsPermissionDenied(dispatcher().CompleteTask(worker_, claim)));
}

TEST_F(CoordinatorTest, SaysWhyAJobWaitsAndDoesNotCountThatTime) {
  const std::string first = Submit("time: 100s");
  EXPECT_THAT(Read(first).status.waiting(), HasSubstr("no worker is connected"));
  const v1::Lease lease = Lease();
  now_ += 2;
  Must(Complete(lease));
  Submit("time: 100s\nseed: 1");
  Pass(0);
  Must(desk().Cancel(user_, first));
  const v1::Lease others = Lease();
  Must(Resume(first));
  for (int second = 0; second < 12; ++second) {
    Pass(1);
    Heartbeat(others);
  }
  EXPECT_THAT(Read(first).status.waiting(), HasSubstr("other jobs have their turn on the 1 slot"));
  Must(Complete(others));
  EXPECT_EQ(Lease().job(), first);
  EXPECT_EQ(Read(first).status.seconds(), 2);
  EXPECT_EQ(Read(first).status.waiting(), "");
}

TEST_F(CoordinatorTest, RecallsALongTaskForAnotherUsersJob) {
  info_.set_slots(2);
  Submit("iterations: 1");
  const v1::Lease first = Lease();
  const v1::Lease second = Lease();
  Pass(3);
  EXPECT_TRUE(Heartbeat(first).recalled().empty());
  user_ = Caller("ben");
  const std::string job = Submit("iterations: 1");
  Pass(1);
  EXPECT_FALSE(Heartbeat(first).recalled().empty());
  EXPECT_TRUE(Heartbeat(second).recalled().empty());
  HandBack(first);
  CompleteNext(4 + 1);
  EXPECT_TRUE(Read(job).status.has_model());
}

TEST_F(CoordinatorTest, StartsTheClockAtTheFirstTask) {
  const std::string job = Submit("time: 8s");
  Pass(100);
  EXPECT_EQ(Read(job).status.state(), v1::JobStatus::QUEUED);
  EXPECT_NEAR(Lease().seconds(), 8.0 / 4, 0.2);
  Pass(3);
  EXPECT_EQ(Read(job).status.seconds(), 3);
}

TEST_F(CoordinatorTest, MixesWhatIsCompleteAtTheDeadline) {
  const std::string job = Submit("time: 5s");
  CompleteNext(3);
  const v1::Lease straggler = Lease();
  now_ += 4.995;
  EXPECT_FALSE(IsRevoked(straggler));
  Pass(0);
  EXPECT_TRUE(IsRevoked(straggler));
  CompleteNext(2);  // The mix and the review.
  const JobDesk::News news = Read(job);
  EXPECT_EQ(news.status.state(), v1::JobStatus::FINISHED);
  EXPECT_TRUE(news.reports[0].subnetworks(0).included());
  EXPECT_THAT(news.reports[0].subnetworks(1).failure(), HasSubstr("time ran out"));
}

TEST_F(CoordinatorTest, FailsAJobThatTrainedNothingAndSaysHowLongItNeeds) {
  const std::string job = Submit("time: 2s");
  Lease();
  Pass(2.5);
  EXPECT_EQ(Read(job).status.state(), v1::JobStatus::FAILED);
  EXPECT_THAT(Read(job).status.reason(), HasSubstr("needs about --time 4s"));
  EXPECT_TRUE(absl::IsFailedPrecondition(Download(job).status()));
}

TEST_F(CoordinatorTest, LeavesTimeToRefitAndKeepsAMemberWhoseRefitIsLate) {
  for (const bool in_time : {true, false}) {
    const std::string job = Submit("time: 100s", Table("order_by: a"));
    v1::Lease lease = Lease();
    for (; !lease.task().train().has_refit(); lease = Lease()) {
      now_ += lease.seconds();
      Must(Complete(lease));
    }
    EXPECT_LT(Read(job).status.seconds(), 99);
    EXPECT_FALSE(lease.has_seconds());
    if (in_time) Must(Complete(lease));
    const bool has_more = Read(job).status.reason().empty() && in_time;
    if (has_more) Lease();
    Pass(100);
    EXPECT_EQ(Read(job).status.state(), v1::JobStatus::FINISHED);
    const v1::Manifest manifest = Must(UnpackModel(Must(Download(job)))).manifest;
    EXPECT_EQ(std::ranges::count(manifest.members(), true, &v1::Manifest::Member::refitted),
              in_time);
  }
}

}  // namespace

}  // namespace accrete
