// Lookahead, stragglers, groups and the tables that workers hold.

#include <gmock/gmock.h>

#include <future>
#include <thread>

#include "tests/server/coordinator_fixture.h"

namespace accrete {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class DealingTest : public CoordinatorTest {
 protected:
  v1::Lease LeaseAs(const std::string& worker) {
    info_ = WorkerNamed(worker);
    return Lease();
  }

  std::vector<v1::Lease> LeaseAll() {
    std::vector<v1::Lease> leases;
    for (v1::Lease lease = Lease(); !lease.id().empty(); lease = Lease()) leases.push_back(lease);
    return leases;
  }

  v1::Roster Attend(const std::string& server, bool leaving = false) {
    v1::AttendRequest request;
    request.set_address(server);
    request.set_certificate("certificate");
    request.set_leaving(leaving);
    return Must(coordinator_->roster().Attend(Caller("ps", v1::TokenInfo::PS), request));
  }

  // Worker "slow" has the last task of four, and the others took a second each.
  v1::Lease MakeStraggler(const std::string& limits) {
    job_ = Submit(limits);
    info_ = WorkerNamed("quick");
    for (int task = 0; task < 3; ++task) {
      const v1::Lease lease = Lease();
      Pass(1);
      Must(Complete(lease));
    }
    return LeaseAs("slow");
  }

  std::string job_;
};

TEST_F(DealingTest, TrainsLaterIterationsMeanwhileAndMixesThemInOrder) {
  const std::string job = Submit("iterations: 3\nlookahead: 1");
  const std::vector<v1::Lease> leases = LeaseAll();
  ASSERT_EQ(leases.size(), 8);
  for (int task = 1; task < 7; ++task) Must(Complete(leases[task]));
  EXPECT_EQ(Lease().id(), "");
  Must(Complete(leases[0]));
  Restart();
  const v1::Lease mix = Lease();
  EXPECT_EQ(mix.task().mix().subnetworks_size(), 2);
  Must(Complete(mix));
  Must(Complete(leases[7]));
  // It goes ahead of the third iteration's training.
  const v1::Lease second_mix = Lease();
  EXPECT_THAT(second_mix.task().mix().candidates(0).name(), HasSubstr("t1_"));
  Must(Complete(second_mix));
  CompleteAll();
  EXPECT_EQ(Read(job).status.state(), v1::JobStatus::FINISHED);
  EXPECT_EQ(Read(job).status.iterations(), 3);
}

TEST_F(DealingTest, MixesEveryOpenIterationAtTheDeadline) {
  const std::string job = Submit("time: 50s\nlookahead: 2");
  const std::vector<v1::Lease> leases = LeaseAll();
  ASSERT_EQ(leases.size(), 12);
  for (const int task : {0, 1, 9, 11}) Must(Complete(leases[task]));
  Pass(49.95);
  EXPECT_TRUE(IsRevoked(leases[5]));
  CompleteAll();
  const JobDesk::News news = Read(job);
  EXPECT_EQ(news.status.state(), v1::JobStatus::FINISHED);
  ASSERT_EQ(news.reports.size(), 3);
  EXPECT_TRUE(news.reports[2].subnetworks(1).included());
}

TEST_F(DealingTest, DropsTheOpenIterationsOfASearchThatEnds) {
  const std::string job = Submit("iterations: 9\nlookahead: 3");
  Must(desk().Cancel(user_, job));
  Must(Resume(job, "", 1));
  CompleteNext(4 + 1 + 1);
  EXPECT_EQ(Read(job).status.state(), v1::JobStatus::FINISHED);
  Pass(1);
  EXPECT_EQ(CountBlobs(), 1 + 2 * 2);
}

TEST_F(DealingTest, StartsAStragglerAgainElsewhereAndTakesTheFirstAnswer) {
  for (const bool copy_wins : {true, false}) {
    const v1::Lease slow = MakeStraggler("iterations: 1");
    Must(Put(slow, Blob::Own(std::string("half")), /*is_checkpoint=*/true));
    Pass(3.5);
    EXPECT_EQ(LeaseAs("quick").id(), "");
    Pass(1);
    EXPECT_EQ(LeaseAs("slow").id(), "");
    const v1::Lease copy = LeaseAs("quick");
    EXPECT_EQ(copy.task().id(), slow.task().id());
    EXPECT_EQ(Must(Fetch(copy, copy.checkpoint())).bytes(), "half");
    Restart();
    Must(Complete(copy_wins ? copy : slow));
    EXPECT_TRUE(absl::IsAborted(Complete(copy_wins ? slow : copy)));
    CompleteAll();
    EXPECT_EQ(Read(job_).reports.at(0).subnetworks(1).folds(), 2);
  }
}

TEST_F(DealingTest, KeepsOneAttemptWhenAStragglerOrItsCopyIsLost) {
  const v1::Lease slow = MakeStraggler("iterations: 1");
  Pass(5);
  const v1::Lease copy = LeaseAs("quick");
  HandBack(slow);
  EXPECT_EQ(Read(job_).status.queued_tasks(), 0);
  HandBack(copy);
  EXPECT_EQ(LeaseAll().size(), 1);
}

TEST_F(DealingTest, CopiesNoStragglerWithoutTheTimeToDoItProperly) {
  const v1::Lease slow = MakeStraggler("time: 8s");
  now_ += 4.5;
  Heartbeat(slow);
  LeaseAs("quick");
  Pass(0);
  EXPECT_FALSE(IsRevoked(slow));
  EXPECT_EQ(Read(job_).status.queued_tasks(), 0);
}

TEST_F(DealingTest, CallsThatShareACommitShareItsFailure) {
  std::function<void()> while_locked;
  options_.clock = [&] {
    if (while_locked) std::exchange(while_locked, {})();
    return now_;
  };
  Restart();
  Submit("iterations: 1");
  const std::vector<v1::Lease> leases = LeaseAll();
  std::vector<std::future<absl::Status>> outcomes;
  while_locked = [&] {
    for (const v1::Lease& lease : leases) {
      outcomes.push_back(std::async(std::launch::async, [&] {
        v1::CompleteTaskRequest request;
        request.set_lease(lease.id());
        request.set_crash("a fault");
        return dispatcher().CompleteTask(worker_, request);
      }));
    }
    Sleep(0.1, {});  // For them to queue up. What follows holds however many have.
  };
  disk_.FailNextSync();
  Heartbeat(leases[0]);
  for (const auto& outcome : outcomes) outcome.wait();

  int failures = 0;
  for (size_t call = 0; call < leases.size(); ++call) {
    const bool has_failed = !outcomes[call].get().ok();
    EXPECT_EQ(IsRevoked(leases[call]), !has_failed);
    failures += has_failed ? 1 : 0;
  }
  EXPECT_GT(failures, 0);
  coordinator_.reset();
}

TEST_F(DealingTest, PrefersAWaitingWorkerThatHoldsTheTable) {
  Submit("iterations: 1");
  const v1::Lease first = LeaseAs("holder");
  info_ = WorkerNamed("other");
  LeaseAll();
  const auto wait_as = [&](const std::string& name) {
    return std::async(std::launch::async, [=, this] {
      return Must(dispatcher().LeaseTask(worker_, WorkerNamed(name), 60)).has_lease();
    });
  };
  auto stranger = wait_as("stranger");
  // It joins the fleet and the line in one go.
  while (desk().ListWorkers().workers_size() < 3) std::this_thread::yield();
  auto holder = wait_as("holder");
  while (coordinator_->RenderMetrics().find("accrete_waiting_workers 2") == std::string::npos)
    std::this_thread::yield();
  HandBack(first);
  EXPECT_TRUE(holder.get());
  dispatcher().Close();
  EXPECT_FALSE(stranger.get());
}

TEST_F(DealingTest, GivesNoTaskToACallThatHasBeenBrokenOff) {
  const std::string job = Submit("iterations: 1");
  EXPECT_FALSE(Must(dispatcher().LeaseTask(worker_, info_, 60, [] { return false; })).has_lease());
  Lease();
  v1::HeartbeatRequest last;
  *last.mutable_worker() = info_;
  last.set_leaving(true);
  dispatcher().Heartbeat(worker_, last);
  EXPECT_EQ(Read(job).status.queued_tasks(), 4);
}

TEST_F(DealingTest, FillsANetsGroupBeforeItStartsTheNext) {
  Submit("iterations: 1\nplacement: {replication: {replicas: 3}}");
  EXPECT_EQ(Lease().id(), "");
  Attend("a:1");
  const std::vector<v1::Lease> leases = {Lease(), Lease(), Lease(), Lease()};
  EXPECT_EQ(leases[2].task().id(), leases[0].task().id());
  EXPECT_NE(leases[3].task().id(), leases[0].task().id());
  EXPECT_NE(leases[0].replica().servers(0).token(), leases[1].replica().servers(0).token());
  EXPECT_EQ(Attend("a:1").nets_size(), 2);
  Must(Complete(leases[1]));
  EXPECT_TRUE(IsRevoked(leases[0]) && IsRevoked(leases[2]) && !IsRevoked(leases[3]));
  EXPECT_EQ(Attend("a:1").nets_size(), 1);
}

TEST_F(DealingTest, SplitsSpareSlotsAndTheServersAmongTheNets) {
  info_.set_slots(10);
  for (const char* server : {"a:1", "b:1", "c:1", "d:1", "e:1"}) Attend(server);
  Lease();
  Submit("iterations: 1\nplacement: {round_robin: {groups: {}}}");
  std::map<uint64_t, int> replicas;
  std::map<uint64_t, int> servers;
  for (const v1::Lease& lease : LeaseAll()) {
    ++replicas[lease.task().id()];
    servers[lease.task().id()] = lease.replica().servers_size();
  }
  using testing::Pair;
  EXPECT_THAT(replicas, ElementsAre(Pair(1, 3), Pair(2, 3), Pair(3, 2), Pair(4, 2)));
  EXPECT_THAT(servers, ElementsAre(Pair(1, 2), Pair(2, 1), Pair(3, 1), Pair(4, 1)));
  const v1::ListWorkersResponse listed = desk().ListWorkers();
  for (const v1::ServerStatus& server : listed.servers()) EXPECT_EQ(server.nets(), 1);
}

TEST_F(DealingTest, KeepsANetsParametersWithoutWorkersAndItsCheckpointWithoutServers) {
  Attend("a:1");
  Submit("iterations: 1\nplacement: {replication: {replicas: 2}}");
  const v1::Lease first = Lease();
  Must(Put(first, Blob::Own(std::string("early")), /*is_checkpoint=*/true));
  const v1::Lease second = Lease();
  Must(Put(first, Blob::Own(std::string("late")), /*is_checkpoint=*/true));
  Pass(1);
  EXPECT_EQ(Must(Fetch(second, second.checkpoint())).bytes(), "early");
  const std::string net = Attend("a:1").nets(0).id();
  HandBack(first);
  HandBack(second, "SIGSEGV");
  EXPECT_EQ(Attend("a:1").nets(0).id(), net);

  const v1::Lease third = Lease();
  Attend("b:1");
  Attend("a:1", /*leaving=*/true);
  EXPECT_TRUE(IsRevoked(third));
  const v1::Lease fourth = Lease();
  EXPECT_EQ(fourth.replica().servers(0).address(), "b:1");
  EXPECT_EQ(Must(Fetch(fourth, fourth.checkpoint())).bytes(), "late");
  EXPECT_NE(Attend("b:1").nets(0).id(), net);
}

TEST_F(DealingTest, AGroupThatLosesItsLastServerGoesOnAlone) {
  info_.set_slots(8);
  Attend("a:1");
  Lease();
  Submit("iterations: 1\nplacement: {round_robin: {groups: {}}}");
  ASSERT_TRUE(Lease().has_replica());
  Attend("a:1", /*leaving=*/true);
  const std::vector<v1::Lease> leases = LeaseAll();
  EXPECT_EQ(leases.size(), 4);
  EXPECT_TRUE(std::ranges::none_of(leases, &v1::Lease::has_replica));
}

TEST_F(DealingTest, ATimeLimitGivesNoGroupToANetThatWouldMostlyWait) {
  info_.set_slots(8);
  Attend("a:1");
  Lease();
  Submit("time: 100s\nplacement: {round_robin: {groups: {}}}");
  const v1::Lease lease = Lease();
  EXPECT_TRUE(lease.task().has_train() && !lease.has_replica());
}

TEST_F(DealingTest, GivesAGroupsReplicasOneDeadline) {
  info_.set_slots(2);
  Attend("a:1");
  Lease();
  Submit("time: 100s\nplacement: replication");
  const v1::Lease first = Lease();
  EXPECT_NEAR(first.seconds(), 100.0 / 4, 1);
  now_ += 5;
  EXPECT_NEAR(Lease().seconds(), first.seconds() - 5, 1e-6);
}

}  // namespace
}  // namespace accrete
