#include "absl/strings/str_split.h"
#include "tests/end_to_end/cluster_fixture.h"

namespace accrete {
namespace {

using nlohmann::json;
using testing::HasSubstr;

TEST_F(ClusterTest, WritesTheSameBytesAsFitOnOneThreadOrTwo) {
  folder_.Write("spec.yaml", "folds: 2");
  const std::string flags = "--iterations 3 --spec spec.yaml";
  const auto first = StartWorker();
  const auto second = StartWorker();
  const std::string model = ModelOf(Submit(flags));
  EXPECT_THAT(Stop(*first), HasSubstr("task_done"));
  EXPECT_THAT(Stop(*second), HasSubstr("task_done"));
  Stop(*coordinator_);

  EXPECT_EQ(ModelOfFit(flags + " --threads 1"), model);
  EXPECT_EQ(ModelOfFit(flags + " --threads 2"), model);
  EXPECT_NE(ModelOfFit("--iterations 1 --spec spec.yaml --seed 1"),
            ModelOfFit("--iterations 1 --spec spec.yaml"));
}

TEST_F(ClusterTest, ResumesToTheBytesOfALongerJobAndDeletesAllOfIt) {
  folder_.Write("spec.yaml", "folds: 1");
  const auto worker = StartWorker();
  const std::string flags = "--spec spec.yaml --iterations 1 --request-id first";
  const std::string job = Submit(flags);
  Do("wait " + job);
  EXPECT_EQ(Submit(flags), job);
  EXPECT_EQ(Try("resume " + job).status, 2);
  Do("resume --iterations 1 " + job);
  EXPECT_EQ(ModelOf(job), ModelOfFit("--spec spec.yaml --iterations 2"));
  Do("delete " + job);
  EXPECT_THAT(folder_.List("state/blobs"), testing::IsEmpty());
  EXPECT_EQ(Try("status " + job).status, 2);
}

TEST_F(ClusterTest, ResumesUnderALargerStepBudget) {
  const std::string spec = "generator: simple_dnn\nmax_iteration_steps: 10\nmax_steps: ";
  folder_.Write("short.yaml", spec + "20");
  folder_.Write("long.yaml", spec + "40");
  const auto worker = StartWorker();
  const std::string job = Submit("--spec short.yaml");
  Do("wait " + job);
  EXPECT_THAT(Try("resume " + job).err, HasSubstr("with --max-steps"));
  EXPECT_THAT(Try("resume --max-steps 20 " + job).err, HasSubstr("that many steps already"));
  Do("resume --max-steps 40 " + job);
  EXPECT_EQ(ModelOf(job), ModelOfFit("--spec long.yaml"));
}

TEST_F(ClusterTest, FinishesAShortJobWhileAnEndlessTaskHasTheOnlySlot) {
  folder_.Write(
      "endless.yaml",
      "generator: {pool: {builders: {name: a, net: {hidden: [256, 256], epochs: 1000000}}}}");
  folder_.Write("short.yaml", "{folds: 2, generator: {pool: {builders: {name: a, net: {}}}}}");
  const auto worker = StartWorker();
  const std::string endless = Submit("--spec endless.yaml --iterations 1");
  worker->AwaitOutput("task_started");
  ModelOf(Submit("--spec short.yaml --iterations 1"));
  EXPECT_EQ(StatusOf(endless)["job"]["state"], "RUNNING");
}

TEST_F(ClusterTest, KeepsUsersApartAndLogsEachEventWithoutAToken) {
  Do("token create ada");
  const std::string id = Do("token create ben --out b.json").out;
  EXPECT_EQ(Try("token create ada").status, 2);
  EXPECT_EQ(Try("token create a\"da").status, 2);
  const auto worker = StartWorker();
  std::string job =
      Succeed(folder_, "submit train.csv --label y --iterations 1 --connect ada.json").out;
  job.pop_back();
  Succeed(folder_, "wait --connect ada.json " + job);
  EXPECT_THAT(Do("status").out, testing::AllOf(HasSubstr("finished  ada"), HasSubstr("0 of 1")));
  EXPECT_THAT(Succeed(folder_, "status --connect b.json").out, testing::Not(HasSubstr(job)));
  EXPECT_EQ(Accrete(folder_, "delete --connect b.json " + job).status, 2);
  EXPECT_EQ(Accrete(folder_, "token list --connect b.json").status, 2);
  Do("token revoke " + id.substr(0, id.size() - 1));
  EXPECT_THAT(Accrete(folder_, "status --connect b.json").err, HasSubstr("revoked"));
  Do("token revoke worker");
  const Outcome dismissed = worker->Wait();
  EXPECT_EQ(dismissed.status, 2);

  const std::string log = Stop(*coordinator_);
  for (const absl::string_view line : absl::StrSplit(log, '\n', absl::SkipEmpty()))
    EXPECT_TRUE(json::parse(line).contains("event")) << line;
  for (const char* file : {"ada.json", "b.json", "state/client.json", "state/worker.json"}) {
    const std::string token = json::parse(folder_.Read(file)).at("token");
    EXPECT_THAT(log + dismissed.err, testing::Not(HasSubstr(token)));
  }
}

TEST_F(ClusterTest, UsesAnOperatorsOwnCertificate) {
  const std::string make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes ";
  const std::string script = "cd " + folder_ / "" + " && " + make +
                             "-subj /CN=root -keyout root.key -out root.pem && " + make +
                             "-subj /CN=x -addext subjectAltName=DNS:*.team.example -CA root.pem "
                             "-CAkey root.key -keyout own.key -out own.pem";
  ASSERT_EQ(std::system(("(" + script + ") 2>/dev/null").c_str()), 0);
  Stop(*coordinator_);
  const std::string init = "init --state state --certificate own.pem ";
  EXPECT_THAT(Accrete(folder_, init + "--key own.key").err, HasSubstr("--ca"));
  EXPECT_THAT(Accrete(folder_, init + "--key root.key --ca root.pem").err,
              HasSubstr("is not that of"));
  EXPECT_THAT(Accrete(folder_, init + "--key train.csv --ca root.pem").err,
              HasSubstr("no key in PEM"));
  Succeed(folder_, init + "--key own.key --ca root.pem");
  StartCoordinator();
  Do("status");
  EXPECT_EQ(json::parse(folder_.Read("state/client.json")).at("certificate"),
            folder_.Read("root.pem"));
}

TEST_F(ClusterTest, CancelKeepsTheBestModelAndStatusShowsIt) {
  const auto worker = StartWorker();
  folder_.Write("spec.yaml",
                "{folds: 2, generator: {pool: {builders: {name: linear, net: {epochs: 200}}}}}");
  const std::string job = Submit("--spec spec.yaml --iterations 1000000");
  coordinator_->AwaitOutput("iteration_committed");
  Do("cancel " + job);
  ModelOf(job);
  Succeed(folder_, "inspect " + job);
  EXPECT_THAT(Do("status").out, HasSubstr(job + "  cancelled"));
  EXPECT_THAT(Do("status " + job).out, HasSubstr("t0_linear"));
  EXPECT_EQ(StatusOf("")["jobs"][0]["has_model"], true);
  EXPECT_EQ(StatusOf("")["workers"][0]["worker"]["slots"], 1);
  EXPECT_EQ(StatusOf(job)["iterations"][0]["subnetworks"][0]["name"], "t0_linear");
}

TEST_F(ClusterTest, AJobWithoutAModelIsNoSuccess) {
  const std::string job = Submit("--iterations 1");
  EXPECT_THAT(Do("status").out, HasSubstr("waiting: no worker is connected"));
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
  EXPECT_EQ(Accrete(folder_, "coordinator --state state --listen 127.0.0.1:0").status, 2);
  Stop(*coordinator_);
  EXPECT_EQ(Accrete(folder_, "fit train.csv --label y --state state").status, 2);
  const Outcome outcome = Try("status");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cannot reach the coordinator"));
}

}  // namespace

}  // namespace accrete
