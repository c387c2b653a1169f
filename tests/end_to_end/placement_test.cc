// Round-robin and replication, with real processes.

#include <gmock/gmock.h>

#include <cmath>
#include <csignal>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/clock.h"
#include "base/random.h"
#include "tests/end_to_end/cluster_fixture.h"

namespace accrete {
namespace {

using absl::StrCat;
using nlohmann::json;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

class PlacementTest : public ClusterTest {
 protected:
  std::unique_ptr<Program> StartServer() {
    auto server = Start(folder_, "ps --connect state/ps.json");
    server->AwaitOutput("server_connected");
    return server;
  }

  void StartMachines(int workers, int servers) {
    for (int worker = 0; worker < workers; ++worker) workers_.push_back(StartWorker());
    for (int server = 0; server < servers; ++server) servers_.push_back(StartServer());
  }

  std::string SubmitSpec(const std::string& spec) {
    folder_.Write("spec.yaml", spec);
    return Submit("--spec spec.yaml");
  }

  // The last column of each row: the number, or the last class's probability.
  std::vector<float> Predict(const std::string& model) {
    const std::string csv = Succeed(folder_, "predict " + model + " train.csv").out;
    std::vector<float> values;
    for (const std::string& line : std::vector<std::string>(
             absl::StrSplit(csv.substr(csv.find('\n')), '\n', absl::SkipEmpty()))) {
      values.push_back(std::stof(line.substr(line.rfind(',') + 1)));
    }
    return values;
  }

  std::vector<float> PredictionsOf(const std::string& job) {
    ModelOf(job);
    return Predict(job);
  }

  std::vector<float> PredictionsOfFit(const std::string& spec) {
    folder_.Write("local.yaml", spec);
    ModelOfFit("--spec local.yaml");
    return Predict("fitted");
  }

  std::vector<std::unique_ptr<Program>> workers_;
  std::vector<std::unique_ptr<Program>> servers_;
};

// AdaNet's distributed case.
class XorTest : public PlacementTest,
                public testing::WithParamInterface<std::tuple<const char*, int, int>> {
 protected:
  XorTest() { folder_.Write("train.csv", "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n"); }

  // A width of 0 is the linear model.
  static std::string SpecOf(const std::vector<int>& widths, int steps) {
    const auto [placement, workers, servers] = GetParam();
    std::string spec = StrCat(
        "task: regression\nfolds: 0\niterations: 3\nforce_grow: true\nplacement: ", placement,
        "\ngenerator:\n  pool:\n    builders:\n");
    for (const int width : widths) {
      absl::StrAppend(&spec, "      units_", width, ": {net: {",
                      width == 0 ? "" : StrCat("hidden: ", width, ", activation: tanh, "),
                      "steps: ", steps, ", optimizer: {learning_rate: 0.05}}}\n");
    }
    return spec;
  }
};

TEST_P(XorTest, CommitsThreeIterationsAndThreeMembersAndThenLearns) {
  const auto [placement, workers, servers] = GetParam();
  StartMachines(workers, servers);
  for (const std::vector<int>& widths : {std::vector{3, 4, 5}, {0, 3, 5}}) {
    const std::string job = SubmitSpec(SpecOf(widths, 100));
    ModelOf(job);
    const json model = json::parse(Succeed(folder_, "inspect --json " + job).out);
    EXPECT_EQ(model["members"].size(), 3);
    ASSERT_EQ(model["iterations"].size(), 3);
    for (const json& iteration : model["iterations"]) {
      for (const json& subnetwork : iteration["subnetworks"]) EXPECT_EQ(subnetwork["steps"], 100);
    }
  }
  EXPECT_THAT(PredictionsOf(SubmitSpec(SpecOf({0, 5}, 300))),
              Pointwise(FloatNear(0.02), {0, 1, 1, 0}));

  // Under round-robin, only slots that are left over make groups. With two, one sometimes is.
  int shards = 0;
  for (const auto& server : servers_) shards += CountOf("shard_opened", server->Errors());
  if (placement == std::string("replication") || workers != 2) {
    EXPECT_EQ(shards > 0, servers > 0 && (placement == std::string("replication") || workers == 5));
  }
  for (const auto& worker : workers_)
    EXPECT_THAT(worker->Errors(), testing::Not(HasSubstr("task_crashed")));
}

std::string NameOf(const testing::TestParamInfo<XorTest::ParamType>& info) {
  return StrCat(std::get<1>(info.param), "Workers", std::get<2>(info.param), "Servers");
}

using testing::Combine;
using testing::Values;
INSTANTIATE_TEST_SUITE_P(PlacementRoundRobin, XorTest,
                         Combine(Values("round_robin"), Values(1, 2, 5), Values(0)), NameOf);
INSTANTIATE_TEST_SUITE_P(PlacementGroups, XorTest,
                         Combine(Values("{round_robin: {groups: {}}}"), Values(1, 2, 5),
                                 Values(0, 1, 3)),
                         NameOf);
INSTANTIATE_TEST_SUITE_P(PlacementReplication, XorTest,
                         Combine(Values("replication"), Values(1, 2, 5), Values(1, 3)), NameOf);

// Its steps are so small that each check finds a new best, so the model shows the last step.
std::string NetSpec(int batch, int steps, const std::string& optimizer = "learning_rate: 0.0005") {
  return StrCat(
      "iterations: 1\nfolds: 0\nensemblers: mean\ngenerator: {pool: {builders: {name: a, net: ",
      "{hidden: [16, 16], input_scale: 2, schedule: {kind: constant}, batch_size: ", batch,
      ", steps: ", steps, ", optimizer: {", optimizer, "}}}}}\n");
}

constexpr const char* kTwoReplicas = "placement: {replication: {replicas: 2}}";
constexpr float kRounding = 2e-5;

TEST_F(PlacementTest, TwoSynchronousReplicasMatchOneWorkerWithTwiceTheBatch) {
  StartMachines(2, 3);
  for (const char* optimizer :
       {"kind: adamw, weight_decay: 0.1", "kind: momentum, weight_decay: 0.01"}) {
    const std::vector<float> replicated =
        PredictionsOf(SubmitSpec(NetSpec(16, 300, optimizer) + kTwoReplicas));
    EXPECT_THAT(replicated,
                Pointwise(FloatNear(kRounding), PredictionsOfFit(NetSpec(32, 300, optimizer))));
    EXPECT_THAT(replicated, testing::Not(Pointwise(FloatNear(100 * kRounding),
                                                   PredictionsOfFit(NetSpec(16, 300, optimizer)))));
  }
}

TEST_F(PlacementTest, SplitsAStepOfAllTheRowsUnevenlyAmongReplicas) {
  StartMachines(1, 1);
  EXPECT_THAT(
      PredictionsOf(SubmitSpec(NetSpec(50, 100) + "placement: {replication: {replicas: 7}}")),
      Pointwise(FloatNear(kRounding), PredictionsOfFit(NetSpec(120, 100))));
}

TEST_F(PlacementTest, AsynchronousStepsLearnAndAreRefitted) {
  StartMachines(3, 2);
  const std::string job = SubmitSpec(
      "{iterations: 1, folds: 1, placement: {replication: {staleness: 4}}, generator: {pool: "
      "{builders: {name: a, net: {hidden: [16], batch_size: 16, steps: 1000, optimizer: "
      "{clip_norm: 1}}}}}}");
  ModelOf(job);
  const json scores = json::parse(Succeed(folder_, "evaluate --json " + job + " train.csv").out);
  EXPECT_LT(scores["log_loss"], 0.9 * scores["prior"]["log_loss"].get<double>());
  EXPECT_EQ(json::parse(Succeed(folder_, "inspect --json " + job).out)["members"][0]["refitted"],
            true);
}

// Whatever is lost, the steps are those of an undisturbed run.
class PlacementLossTest : public PlacementTest {
 protected:
  void StartJob(int servers) {
    StartMachines(2, servers);
    job_ = SubmitSpec(spec_);
    coordinator_->AwaitOutput("checkpoint_saved", 2);
  }

  void ExpectTheUndisturbedModel() {
    const std::string model = ModelOf(job_);
    EXPECT_EQ(model, ModelOfFit("--spec spec.yaml"));
  }

  const std::string spec_ = NetSpec(16, 4000, "learning_rate: 0.00005") + kTwoReplicas;
  std::string job_;
};

TEST_F(PlacementLossTest, LosingEveryWorkerInTurnCostsNoStep) {
  StartJob(1);
  for (int lost = 0; lost < 2; ++lost) {
    workers_[lost].reset();
    coordinator_->AwaitOutput("lease_expired", lost + 1);
    if (lost == 0) workers_[1]->Signal(SIGSTOP);  // Or it might finish meanwhile.
    if (lost == 1) StartMachines(1, 0);
  }
  ExpectTheUndisturbedModel();
  EXPECT_EQ(CountOf("shard_opened", servers_[0]->Errors()), 1);
}

TEST_F(PlacementTest, ALeaderThatJoinsLateKeepsAnEarlyBestState) {
  // On random labels the first check is the best.
  folder_.Write("train.csv", Lines("a,b,y", 300, [](int row) {
                  Random random(row);
                  return StrCat(random.Normal(), ",", random.Normal(), ",", random.Normal());
                }));
  StartCoordinator("--lease 1s --checkpoint 1000s");
  StartMachines(1, 1);
  const std::string job = SubmitSpec(
      "{iterations: 1, folds: 1, placement: {replication: {replicas: 2}}, generator: {pool: "
      "{builders: {name: a, net: {hidden: [32, 32], batch_size: 16, steps: 4000}}}}}");
  servers_[0]->AwaitOutput("shard_opened");
  Sleep(0.7, {});
  workers_[0].reset();
  StartMachines(1, 0);
  const std::string model = ModelOf(job);
  EXPECT_EQ(model, ModelOfFit("--spec spec.yaml"));
}

TEST_F(PlacementLossTest, TheOthersGoOnWithoutAReplicaThatIsStuck) {
  StartJob(1);
  kill(SlotProcessOf(*workers_[0]), SIGSTOP);
  ExpectTheUndisturbedModel();
}

TEST_F(PlacementLossTest, LosingAServerGoesBackToTheLastCheckpoint) {
  StartJob(2);
  servers_[0].reset();
  ExpectTheUndisturbedModel();
  EXPECT_THAT(coordinator_->Errors(), HasSubstr("parameters_lost"));
  EXPECT_EQ(CountOf("shard_opened", servers_[1]->Errors()), 2);
  EXPECT_EQ(CountOf(R"("steps":0)", servers_[1]->Errors()), 1);
}

TEST_F(PlacementLossTest, LosingTheCoordinatorCostsNothing) {
  StartJob(2);
  StartCoordinator();
  ExpectTheUndisturbedModel();
  EXPECT_EQ(CountOf("shard_opened", servers_[0]->Errors()), 1);
}

TEST_F(PlacementTest, AJobWaitsForItsServersAndSaysSo) {
  StartMachines(1, 1);
  const std::string job = SubmitSpec(NetSpec(16, 10) + "placement: {replication: {servers: 2}}");
  EXPECT_THAT(Do("status").out,
              testing::AllOf(HasSubstr("waiting: it needs 1 more parameter server"),
                             HasSubstr("127.0.0.1:")));
  StartMachines(0, 1);
  ModelOf(job);
  Stop(*servers_[0]);
  EXPECT_EQ(StatusOf("")["servers"].size(), 1);
  EXPECT_EQ(Accrete(folder_, "ps --connect state/worker.json").status, 2);
}

TEST_F(PlacementTest, AStuckTaskIsStartedAgainElsewhere) {
  StartMachines(1, 0);
  const std::string job = SubmitSpec(NetSpec(16, 200'000));
  workers_[0]->AwaitOutput("task_started");
  kill(SlotProcessOf(*workers_[0]), SIGSTOP);
  StartMachines(1, 0);
  EXPECT_EQ(ModelOf(job), ModelOfFit("--spec spec.yaml"));
  EXPECT_THAT(coordinator_->Errors(), HasSubstr("task_straggles"));
}

TEST_F(PlacementTest, LookaheadWritesTheSameBytesOnAnyWorkersAndAfterAResume) {
  StartMachines(3, 0);
  const std::string job = SubmitSpec("{folds: 2, lookahead: 2, iterations: 2}");
  Do("wait " + job);
  Do("resume --iterations 2 " + job);
  EXPECT_EQ(ModelOf(job), ModelOfFit("--spec spec.yaml --iterations 4 --threads 1"));
}

}  // namespace
}  // namespace accrete
