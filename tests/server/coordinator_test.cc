#include "server/coordinator/coordinator.h"

#include "absl/strings/str_cat.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using testing::HasSubstr;

TEST(Placement, ServesTheJobWithTheFewestRunningTasks) {
  EXPECT_EQ(ChooseJob(std::vector<Backlog>{{5, 2}, {0, 0}, {1, 1}, {1, 1}}), 2);
  EXPECT_EQ(ChooseJob(std::vector<Backlog>{{0, 2}}), std::nullopt);
}

TEST(Placement, GivesEachTaskToTheFirstFreeSlot) {
  EXPECT_EQ(Makespan(std::vector{1.0, 1.0, 1.0}, 2), 2);
  EXPECT_EQ(Makespan(std::vector{3.0, 1.0, 1.0, 2.0}, 2), 4);
  EXPECT_EQ(Makespan(std::vector{3.0, 1.0}, 8), 3);
  EXPECT_EQ(Makespan({}, 2), 0);
}

// A coordinator on a clock that the test moves, with workers that the test plays.
class CoordinatorTest : public testing::Test {
 protected:
  std::string Submit(const std::string& limits, const std::string& split = "folds: 2") {
    v1::SubmitJobRequest request;
    *request.mutable_spec() =
        Spec("generator: {pool: {builders: [{name: a, net: {}}, {name: b, net: {}}]}}\n" + limits);
    request.set_dataset(
        coordinator_.UploadDataset(PackDataset(DatasetOf(SampleCsv(v1::Head::BINARY, 50), split))));
    return Must(coordinator_.SubmitJob(request)).id();
  }

  static v1::WorkerInfo Worker() {
    v1::WorkerInfo worker;
    worker.set_id("w");
    worker.set_slots(1);
    return worker;
  }

  v1::Lease Lease() { return coordinator_.LeaseTask(Worker(), 0).value(); }

  absl::Status Complete(const v1::Lease& lease) {
    v1::CompleteTaskRequest request;
    request.set_lease(lease.id());
    if (lease.task().has_train()) {
      const std::string hash = coordinator_.PutBlob(lease.id(), Blob::Own(lease.id())).value_or("");
      request.mutable_result()->mutable_train()->set_model(hash);
      request.mutable_result()->mutable_train()->set_logits(hash);
    }
    const v1::MixTask& mix = lease.task().mix();
    for (const auto& subnetwork : mix.subnetworks()) {
      if (subnetwork.is_new()) request.mutable_result()->mutable_mix()->add_evaluations();
    }
    for (const auto& candidate : mix.candidates()) {
      auto& member = *request.mutable_result()->mutable_mix()->add_candidates()->add_members();
      member.set_name(mix.subnetworks(candidate.members(0)).name());
      member.set_weight(1);
    }
    return coordinator_.CompleteTask(request);
  }

  void CompleteNext(int tasks) {
    for (int task = 0; task < tasks; ++task) Must(Complete(Lease()));
  }

  bool IsRevoked(const v1::Lease& lease) {
    v1::HeartbeatRequest request;
    *request.mutable_worker() = Worker();
    request.add_leases(lease.id());
    return !coordinator_.Heartbeat(request).revoked().empty();
  }

  void Pass(double seconds) {
    now_ += seconds;
    coordinator_.Tick();
  }

  Coordinator::News Read(const std::string& job) { return Must(coordinator_.ReadJob(job, 0, 0)); }

  double now_ = 1000;
  BlobStore blobs_;
  Coordinator coordinator_{blobs_, [this] { return now_; }};
};

TEST_F(CoordinatorTest, GivesAnExpiredLeaseToAnotherWorkerAndIgnoresTheLateAnswer) {
  Submit("iterations: 1");
  const v1::Lease first = Lease();
  Pass(Job::kLongestLease - 1);
  EXPECT_FALSE(IsRevoked(first));
  Pass(Job::kLongestLease - 1);
  EXPECT_FALSE(IsRevoked(first));
  Pass(Job::kLongestLease + 1);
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

TEST_F(CoordinatorTest, RequeuesATaskThatIsHandedBack) {
  Submit("iterations: 1");
  const v1::Lease lease = Lease();
  v1::CompleteTaskRequest request;
  request.set_lease(lease.id());
  Must(coordinator_.CompleteTask(request));
  EXPECT_EQ(Lease().task().id(), lease.task().id());
}

TEST_F(CoordinatorTest, LetsALeaseReachOnlyItsOwnBlobs) {
  Submit("iterations: 1");
  const v1::Lease mine = Lease();
  const std::string others = Must(coordinator_.PutBlob(Lease().id(), Blob::Own(std::string("x"))));
  EXPECT_TRUE(coordinator_.GetBlob(mine.id(), mine.task().dataset()).ok());
  EXPECT_TRUE(absl::IsPermissionDenied(coordinator_.GetBlob(mine.id(), others).status()));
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
  CompleteNext(1);
  const Coordinator::News news = Read(job);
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
  EXPECT_TRUE(absl::IsFailedPrecondition(coordinator_.DownloadModel(job).status()));
}

TEST_F(CoordinatorTest, LeavesTimeToRefitAndKeepsAMemberWhoseRefitIsLate) {
  for (const bool in_time : {true, false}) {
    const std::string job = Submit("time: 100s", "order_by: a");
    v1::Lease lease = Lease();
    for (; !lease.task().train().has_refit(); lease = Lease()) {
      now_ += lease.seconds();
      Must(Complete(lease));
    }
    EXPECT_LT(Read(job).status.seconds(), 99);
    EXPECT_FALSE(lease.has_seconds());
    if (in_time) Must(Complete(lease));
    Pass(100);
    EXPECT_EQ(Read(job).status.state(), v1::JobStatus::FINISHED);
    EXPECT_EQ(
        Must(UnpackModel(Must(coordinator_.DownloadModel(job)))).manifest.members(0).refitted(),
        in_time);
  }
}

TEST_F(CoordinatorTest, KeepsOnlyTheBestModelOfACancelledJob) {
  const std::string job = Submit("iterations: 5");
  CompleteNext(5 + 2);
  const v1::Lease running = Lease();
  const Blob before = Must(coordinator_.DownloadModel(job));
  EXPECT_EQ(Must(coordinator_.CancelJob(job)).state(), v1::JobStatus::CANCELLED);
  EXPECT_TRUE(IsRevoked(running));
  Pass(3600);
  EXPECT_EQ(Must(coordinator_.DownloadModel(job)).bytes(), before.bytes());
  EXPECT_EQ(blobs_.bytes(), 2 * running.id().size());
}

}  // namespace

}  // namespace accrete
