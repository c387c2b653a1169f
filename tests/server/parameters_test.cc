#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include <optional>
#include <thread>

#include "accrete/v1/parameters.grpc.pb.h"
#include "base/random.h"
#include "proto/rpc/parameters.h"
#include "proto/rpc/retry.h"
#include "server/parameter_server.h"
#include "server/parameters/sequencer.h"
#include "server/parameters/shard.h"
#include "tests/server/actors.h"
#include "tests/server/server_fixture.h"
#include "worker/work_client.h"

namespace accrete {
namespace {

using testing::ElementsAre;

template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

// Two parameters at 0, under SGD at rate 1.
v1::OpenRequest Opening(int parts, int staleness) {
  return Parse<v1::OpenRequest>(
      absl::StrCat("state {parameters: [0, 0]} segments {size: 2 haste: 1} optimizer {kind: SGD "
                   "learning_rate: 1} "
                   "total_steps: 100 parts_per_step: ",
                   parts, " staleness: ", staleness));
}

v1::PushRequest Pushing(int step, int index, float value) {
  return Parse<v1::PushRequest>(absl::StrCat("part {step: ", step, " index: ", index,
                                             "} rate_factor: 1 gradient: [1, ", value, "]"));
}

TEST(Shard, AveragesTheFirstGradientOfEachPart) {
  Shard shard = Must(Shard::Open(Opening(3, 0)));
  Must(shard.Push(Pushing(0, 2, 3)));
  Must(shard.Push(Pushing(0, 2, 100)));
  Must(shard.Push(Pushing(0, 0, 6)));
  EXPECT_THAT(Must(shard.Pull({})).parameters(), ElementsAre(0, 0));
  Must(shard.Push(Pushing(0, 1, 9)));
  Must(shard.Push(Pushing(0, 1, 100)));
  EXPECT_THAT(Must(shard.Pull({})).parameters(), ElementsAre(-1, -6));
}

TEST(Shard, AppliesStepsInOrderAndKeepsNoMoreThanItsStalenessAllows) {
  Shard shard = Must(Shard::Open(Opening(1, 2)));
  Must(shard.Push(Pushing(2, 0, 1)));
  EXPECT_TRUE(absl::IsDataLoss(shard.Push(Pushing(3, 0, 1))));
  Must(shard.Push(Pushing(0, 0, 1)));
  EXPECT_EQ(Must(shard.Pull({})).steps(), 1);
  EXPECT_TRUE(absl::IsDataLoss(shard.Pull(Parse<v1::PullRequest>("steps: 2")).status()));
  Must(shard.Push(Pushing(1, 0, 1)));
  EXPECT_EQ(Must(shard.Pull({})).steps(), 3);
}

TEST(Shard, RefusesWhatDoesNotFitIt) {
  for (const char* change :
       {"state {parameters: 0}", "segments {size: 1}", "segments {}",
        "segments {size: 18446744073709551615}", "state {means: [0, 0]}",
        "state {means: 0 squares: 0}", "state {steps: -1}", "state {steps: 101}",
        "parts_per_step: -1", "staleness: -1", "staleness: 2147483647"}) {
    v1::OpenRequest request = Opening(2, 0);
    request.MergeFrom(Parse<v1::OpenRequest>(change));
    EXPECT_TRUE(Refused(Shard::Open(request), "do not fit")) << change;
  }
  Shard shard = Must(Shard::Open(Opening(2, 0)));
  for (const v1::PushRequest& request : {Pushing(0, 2, 0), Pushing(0, -1, 0), v1::PushRequest()})
    EXPECT_TRUE(Refused(shard.Push(request), "does not fit"));
}

v1::ClaimRequest After(const v1::Turn& turn, double time_used = 0) {
  v1::ClaimRequest request;
  if (turn.has_part()) *request.mutable_done() = turn.part();
  request.set_time_used(time_used);
  return request;
}

TEST(Sequencer, MakesAStepWaitForAllItsPartsAndKeepsTheLeadersTime) {
  Sequencer sequencer(Opening(2, 0));
  const v1::Turn first = sequencer.Claim("a", After({}, 0.25), 0);
  const v1::Turn second = sequencer.Claim("b", After({}, 0.5), 0);
  EXPECT_TRUE(first.leads() && !second.leads());
  EXPECT_EQ(second.time_used(), 0.25);
  EXPECT_EQ(sequencer.Claim("b", {}, 0).part().index(), second.part().index());
  EXPECT_FALSE(sequencer.Claim("b", After(second), 0).has_part());
  EXPECT_EQ(sequencer.Claim("a", After(first), 0).part().step(), 1);
}

TEST(Sequencer, PassesOnThePartAndTheLeadOfAReplicaThatIsLostOrSilent) {
  for (const bool is_lost : {true, false}) {
    Sequencer sequencer(Opening(2, 0));
    sequencer.Claim("a", {}, 0);
    EXPECT_FALSE(sequencer.Claim("b", After(sequencer.Claim("b", {}, 0)), 1).has_part());
    if (is_lost) sequencer.Retain({"b"});
    const v1::Turn turn = sequencer.Claim("b", {}, is_lost ? 1 : 60);
    EXPECT_TRUE(turn.leads() && turn.has_part());
    EXPECT_EQ(sequencer.Claim("b", After(turn), 60).steps(), 1);
  }
}

// Replicas of random speeds, which now and then stall or die between a push and their next claim.
TEST(Sequencer, NeverLetsAGradientBeStalerThanItsBoundAndAppliesEachStepOnce) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    const int staleness = static_cast<int>(seed % 5);
    const v1::OpenRequest opening = Opening(staleness == 0 ? 3 : 1, staleness);
    Sequencer sequencer(opening);
    Shard shard = Must(Shard::Open(opening));
    std::vector<v1::Turn> turns(6);
    int64_t stalest = 0;
    for (double now = 0; !sequencer.is_finished(); now += random.Below(50) == 0 ? 100 : 0.01) {
      const size_t replica = random.Below(1 + random.Below(turns.size()));
      v1::Turn& turn = turns[replica];
      if (turn.has_part())
        Must(shard.Push(Pushing(static_cast<int>(turn.part().step()), turn.part().index(), 0)));
      if (random.Below(20) == 0) turn.Clear();
      turn = sequencer.Claim(absl::StrCat(replica), After(turn), now);
      if (turn.has_part())
        stalest = std::max(stalest, turn.part().step() - Must(shard.Pull({})).steps());
    }
    EXPECT_EQ(stalest, staleness);
    EXPECT_EQ(Must(shard.Pull({})).parameters(0), -100);
  }
}

// A server with TLS, and two nets that each have a lease.
class ParameterAccessTest : public ServerTest {
 protected:
  ParameterAccessTest() {
    Must(Admin().Submit(table_, Spec("{iterations: 1, placement: {replication: {replicas: 1}}, "
                                     "generator: {pool: {builders: {name: a, net: {}}}}}")));
    for (v1::Lease* lease : {&mine_, &other_}) {
      while (lease->id().empty()) *lease = Must(worker_.LeaseTask(WorkerNamed("w"))).lease();
      while (Try(TokenOf(*lease), "Pull") == grpc::UNAUTHENTICATED) Sleep(0.02, {});
    }
  }

  static std::string TokenOf(const v1::Lease& lease) { return lease.replica().servers(0).token(); }

  Channel ChannelWith(const std::string& token) {
    const v1::Replica::Server& server = mine_.replica().servers(0);
    return {
        Dial({server.address(), "", server.certificate(), kParameterServerName}, kLargestMessage),
        token};
  }

  grpc::StatusCode Try(const std::string& token, const std::string& method,
                       const std::string& request = "") {
    return Call(ChannelWith(token), "/accrete.v1.ParameterService/" + method, request,
                !token.empty());
  }

  std::unique_ptr<ParameterServer> parameters_ = Must(ParameterServer::Listen("127.0.0.1:0", ""));
  std::jthread attending_{[this](const std::stop_token& stop) {
    Must(parameters_->Run(ChannelOf("state/ps.json"), stop));
  }};
  const WorkClient worker_{ChannelOf("state/worker.json")};
  v1::Lease mine_;
  v1::Lease other_;
};

TEST_F(ParameterAccessTest, AdmitsNothingButALeasesOwnToken) {
  const google::protobuf::ServiceDescriptor& service = *v1::Turn::descriptor()->file()->service(0);
  std::vector<std::string> tokens = {"", mine_.id(), Hash(TokenOf(mine_))};
  for (const char* file : {"state/client.json", "state/worker.json", "state/ps.json"})
    tokens.push_back(ChannelOf(file).connection().token);
  for (int method = 0; method < service.method_count(); ++method) {
    const std::string& name = service.method(method)->name();
    for (const std::string& token : tokens)
      EXPECT_EQ(Try(token, name), grpc::UNAUTHENTICATED) << name;
    EXPECT_NE(Try(TokenOf(mine_), name), grpc::UNAUTHENTICATED) << name;
    // Within the process there is no TLS to check first, and the handler itself must refuse.
    EXPECT_EQ(Call({parameters_->Connect(), "wrong"}, "/" + service.full_name() + "/" + name, ""),
              grpc::UNAUTHENTICATED);
  }
}

TEST_F(ParameterAccessTest, ShowsALeaseOnlyItsOwnNetAndOnlyWhileItLasts) {
  EXPECT_EQ(Try(TokenOf(mine_), "Open", Opening(1, 0).SerializeAsString()), grpc::OK);
  EXPECT_EQ(Try(TokenOf(mine_), "Pull"), grpc::OK);
  EXPECT_EQ(Try(TokenOf(other_), "Pull"), grpc::DATA_LOSS);

  v1::CompleteTaskRequest hand_back;
  hand_back.set_lease(mine_.id());
  Must(worker_.CompleteTask(hand_back));
  const v1::Lease next = Must(worker_.LeaseTask(WorkerNamed("w"))).lease();
  while (Try(TokenOf(next), "Pull") == grpc::UNAUTHENTICATED) Sleep(0.02, {});
  EXPECT_EQ(Try(TokenOf(next), "Pull"), grpc::OK);
  EXPECT_EQ(Try(TokenOf(mine_), "Pull"), grpc::UNAUTHENTICATED);
}

}  // namespace
}  // namespace accrete
