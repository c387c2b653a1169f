#include <csignal>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "tests/end_to_end/program.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class ClusterTest : public testing::Test {
 protected:
  ClusterTest() {
    folder_.Write("train.csv", SampleCsv(v1::Head::MULTICLASS, 120));
    coordinator_.AwaitOutput("listening");
  }

  std::unique_ptr<Program> StartWorker() {
    auto worker = std::make_unique<Program>(
        folder_,
        std::vector<std::string>{"worker", "--connect", "state/worker.json", "--slots", "1"});
    worker->AwaitOutput("is connected");
    return worker;
  }

  Outcome Try(const std::string& arguments) {
    return Accrete(folder_, arguments + " --connect state/client.json");
  }
  Outcome Do(const std::string& arguments) {
    return Succeed(folder_, arguments + " --connect state/client.json");
  }
  std::string Submit(const std::string& flags) {
    return std::string(absl::StripAsciiWhitespace(Do("submit train.csv --label y " + flags).out));
  }

  std::string ModelOf(const std::string& job) {
    Do("wait " + job);
    Do("download " + job + " --out downloaded");
    return folder_.Read("downloaded");
  }

  std::string ModelOfFit(const std::string& flags) {
    Succeed(folder_, "fit train.csv --label y --out fitted " + flags);
    return folder_.Read("fitted");
  }

  static std::string Stop(Program& program) {
    program.Signal(SIGTERM);
    const Outcome outcome = program.Wait();
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.err;
  }

  const Scratch folder_;
  Program coordinator_{folder_, {"coordinator", "--state", "state", "--listen", "127.0.0.1:0"}};
};

TEST_F(ClusterTest, WritesTheSameBytesAsFitOnOneThreadOrTwo) {
  folder_.Write("spec.yaml", "folds: 2");
  const std::string flags = "--iterations 3 --spec spec.yaml";
  const auto first = StartWorker();
  const auto second = StartWorker();
  const std::string model = ModelOf(Submit(flags));
  EXPECT_THAT(Stop(*first), HasSubstr(" done"));
  EXPECT_THAT(Stop(*second), HasSubstr(" done"));
  Stop(coordinator_);

  EXPECT_EQ(Hash(ModelOfFit(flags + " --threads 1")), Hash(model));
  EXPECT_EQ(Hash(ModelOfFit(flags + " --threads 2")), Hash(model));
  EXPECT_NE(Hash(ModelOfFit("--iterations 1 --spec spec.yaml --seed 1")),
            Hash(ModelOfFit("--iterations 1 --spec spec.yaml")));
}

TEST_F(ClusterTest, LosesNothingWithAWorker) {
  folder_.Write("spec.yaml",
                "{folds: 8, iterations: 2, generator: {simple_dnn: {net: {epochs: 300}}}}");
  const auto doomed = StartWorker();
  const std::string job = Submit("--spec spec.yaml");
  doomed->AwaitOutput(" done");
  doomed->Signal(SIGKILL);
  const auto heir = StartWorker();
  EXPECT_EQ(Hash(ModelOf(job)), Hash(ModelOfFit("--spec spec.yaml")));
}

TEST_F(ClusterTest, CancelKeepsTheBestModelAndStatusShowsIt) {
  const auto worker = StartWorker();
  folder_.Write("spec.yaml",
                "{folds: 2, generator: {pool: {builders: {name: linear, net: {epochs: 200}}}}}");
  const std::string job = Submit("--spec spec.yaml --iterations 1000000");
  coordinator_.AwaitOutput("iteration 0");
  Do("cancel " + job);
  EXPECT_THAT(ModelOf(job), testing::StartsWith("ACCRETE"));
  EXPECT_THAT(Do("status").out, HasSubstr(job + "  cancelled"));
  EXPECT_THAT(Do("status " + job).out, HasSubstr("t0_linear"));
  EXPECT_EQ(json::parse(Do("status --json").out).at(0).at("has_model"), true);
  EXPECT_EQ(json::parse(Do("status --json " + job).out)
                .at("iterations")
                .at(0)
                .at("subnetworks")
                .at(0)
                .at("name"),
            "t0_linear");
}

TEST_F(ClusterTest, AJobWithoutAModelIsNoSuccess) {
  const std::string job = Submit("--iterations 1");
  EXPECT_THAT(Do("status").out, HasSubstr("waiting for a worker"));
  Do("cancel " + job);
  EXPECT_EQ(Try("wait " + job).status, 1);
  EXPECT_THAT(Try("download " + job + " --out m").err, HasSubstr("has no model"));
  EXPECT_FALSE(folder_.Has("m"));
}

TEST_F(ClusterTest, TheFlagOutranksTheVariable) {
  setenv("ACCRETE_CONNECT", "state/client.json", 1);
  Succeed(folder_, "status");
  Stop(*StartWorker());
  setenv("ACCRETE_CONNECT", "missing.json", 1);
  Do("status");
  EXPECT_EQ(Accrete(folder_, "status").status, 2);
  unsetenv("ACCRETE_CONNECT");
}

TEST_F(ClusterTest, WrongCallsExitWithTwoAndALostCoordinatorWithOne) {
  EXPECT_EQ(Try("wait nonesuch").status, 2);
  EXPECT_EQ(Accrete(folder_, "status --connect state/worker.json").status, 2);
  EXPECT_EQ(Accrete(folder_, "status --connect train.csv").status, 2);
  EXPECT_EQ(Accrete(folder_, "worker --connect state/client.json").status, 2);
  Stop(coordinator_);
  const Outcome outcome = Try("status");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cannot reach the coordinator"));
}

}  // namespace

}  // namespace accrete
