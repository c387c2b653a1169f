#include <filesystem>
#include <thread>

#include "tests/end_to_end/cluster_fixture.h"

namespace accrete {
namespace {

using testing::HasSubstr;

// With one long task, which is followed by its refit, and one short one.
class RecoveryTest : public ClusterTest {
 protected:
  RecoveryTest() { Prepare(8000); }

  void Prepare(int epochs) {
    folder_.Write(
        "spec.yaml",
        absl::StrCat("{folds: 1, iterations: 1, generator: {pool: {builders: [{name: long, "
                     "net: {hidden: [128, 128], epochs: ",
                     epochs, "}}, {name: short, net: {}}]}}}"));
  }

  // Ends the slot's process once it has saved a checkpoint, and waits for the next to start.
  void Interrupt(const Program& worker, int signal, int times_before) {
    coordinator_->AwaitOutput("checkpoint_saved",
                              CountOf("checkpoint_saved", coordinator_->Errors()) + 1);
    kill(SlotProcessOf(worker), signal);
    worker.AwaitOutput("slot_started", times_before + 2);
  }

  const std::string flags_ = "--spec spec.yaml";
};

TEST_F(RecoveryTest, AWorkerAndAWaitOutlastAKilledCoordinator) {
  const auto worker = StartWorker();
  const std::string job = Submit(flags_);
  const auto waiting = Start(folder_, "wait --connect state/client.json " + job);
  coordinator_->AwaitOutput("checkpoint_saved");
  coordinator_.reset();
  waiting->AwaitOutput("Will keep trying");
  StartCoordinator("");
  EXPECT_EQ(waiting->Wait().status, 0);
  EXPECT_EQ(ModelOf(job), ModelOfFit(flags_));
}

TEST_F(RecoveryTest, AnotherWorkerGoesOnFromTheCheckpointOfAKilledOne) {
  auto worker = StartWorker();
  const std::string job = Submit(flags_);
  coordinator_->AwaitOutput("checkpoint_saved", 2);
  worker.reset();
  worker = StartWorker();
  EXPECT_EQ(ModelOf(job), ModelOfFit(flags_));
  EXPECT_THAT(Stop(*worker), testing::ContainsRegex(R"("checkpoint":"[0-9a-f]{64}")"));
}

TEST_F(RecoveryTest, AStoppedWorkerHandsItsTaskBackWithACheckpoint) {
  StartCoordinator("--lease 1h --checkpoint 1h");
  Prepare(1'000'000);
  const auto worker = StartWorker();
  const std::string job = Submit(flags_);
  worker->AwaitOutput("task_started", 2);
  // A task that has not begun to train has nothing to save.
  while (StatusOf(job)["job"]["seconds"] < 2)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  kill(SlotProcessOf(*worker), SIGTERM);  // As a service manager signals them all.
  Stop(*worker);
  EXPECT_THAT(StatusOf(job)["job"]["waiting"], HasSubstr("no worker is connected"));
  EXPECT_THAT(Stop(*coordinator_),
              testing::AllOf(HasSubstr("checkpoint_saved"), HasSubstr("task_handed_back")));
}

TEST_F(RecoveryTest, AKillFromOutsideNeverCountsAgainstATaskButACrashDoes) {
  Prepare(1'000'000);
  const auto worker = StartWorker();
  const std::string job = Submit(flags_);
  worker->AwaitOutput("task_done");
  for (int kills = 0; kills < 4; ++kills) Interrupt(*worker, SIGKILL, kills);
  EXPECT_EQ(CountOf("task_crashed", coordinator_->Errors()), 0);
  for (int crashes = 0; crashes < 3; ++crashes) Interrupt(*worker, SIGABRT, 4 + crashes);
  EXPECT_THAT(Do("wait " + job).err,
              testing::AllOf(
                  HasSubstr("+short"),
                  HasSubstr("!long (its task crashed 3 times: its process ended with SIGABRT)")));
}

TEST_F(RecoveryTest, ABackupOfARunningCoordinatorCarriesOnToTheSameModel) {
  auto worker = StartWorker();
  const std::string job = Submit(flags_);
  coordinator_->AwaitOutput("checkpoint_saved");
  Succeed(folder_, "backup --state state --out copy");
  EXPECT_EQ(Accrete(folder_, "backup --state state --out copy").status, 2);
  const std::string model = ModelOf(job);
  worker.reset();
  coordinator_.reset();

  // Laid over the folder, as a hurried operator would do it.
  using Copy = std::filesystem::copy_options;
  std::filesystem::copy(folder_ / "copy", folder_ / "state",
                        Copy::recursive | Copy::overwrite_existing);
  StartCoordinator();
  EXPECT_EQ(StatusOf(job)["job"]["state"], "RUNNING");
  worker = StartWorker();
  EXPECT_EQ(ModelOf(job), model);
}

TEST_F(RecoveryTest, FitPicksUpAfterAKillOrAnInterruptAndGoesFurther) {
  folder_.Write("spec.yaml", "{folds: 2, generator: {simple_dnn: {net: {epochs: 4000}}}}");
  const std::string fit = "fit train.csv --label y --out m --state kept " + flags_;
  Start(folder_, fit + " --iterations 4")->AwaitOutput("iteration 0");
  const auto interrupted = Start(folder_, fit + " --iterations 4");
  interrupted->AwaitOutput("iteration 1");
  EXPECT_THAT(Stop(*interrupted), HasSubstr("Picking up the search"));
  Succeed(folder_, fit + " --iterations 4");
  EXPECT_EQ(Hash(folder_.Read("m")), ModelOfFit(flags_ + " --iterations 4"));
  EXPECT_THAT(Succeed(folder_, fit + " --iterations 4").err, HasSubstr("nothing left to do"));
  EXPECT_EQ(Accrete(folder_, fit + " --iterations 3").status, 2);
  const std::string table =
      Hash(PackDataset(DatasetOf(folder_.Read("train.csv"), "folds: 2")).bytes());
  ASSERT_TRUE(std::filesystem::remove(folder_ / "kept/blobs/" + table));
  Succeed(folder_, fit + " --iterations 5");
  EXPECT_EQ(Hash(folder_.Read("m")), ModelOfFit(flags_ + " --iterations 5"));
  EXPECT_THAT(Accrete(folder_, fit + " --seed 1").err, HasSubstr("with other options"));
}

// The folder was written once, and stands for what users have stored. It has a job that finished
// and one that was cut off with a checkpoint.
TEST_F(RecoveryTest, OpensAStoreOfFormat1) {
  coordinator_.reset();
  std::filesystem::remove_all(folder_ / "state");
  std::filesystem::copy(ACCRETE_SOURCES "/tests/data/store-1", folder_ / "state",
                        std::filesystem::copy_options::recursive);
  StartCoordinator();
  const nlohmann::json jobs = StatusOf("")["jobs"];
  ASSERT_EQ(jobs.size(), 2);
  ModelOf(jobs[0]["id"]);
  // All between the file's version and its checksum, but for the review that a download adds.
  ModelFile file = Must(ReadModelFile(folder_ / jobs[0]["id"]));
  EXPECT_FALSE(file.manifest.review().importances().empty());
  file.manifest.clear_review();
  const std::string model(PackModel(file).bytes());
  EXPECT_EQ(Hash(model.substr(16, model.size() - 80)),
            "fe03d863c221b5a48754479bd88d9af363f5635d7ccd69833dc97b3b8fe7d52c");
  EXPECT_THAT(Do("token list").out, HasSubstr("ada"));
  EXPECT_EQ(jobs[1]["state"], "RUNNING");
  const auto worker = StartWorker();
  ModelOf(jobs[1]["id"]);
  EXPECT_EQ(StatusOf(jobs[1]["id"])["job"]["iterations"], 2);
  EXPECT_THAT(Stop(*worker), testing::ContainsRegex(R"("checkpoint":"[0-9a-f]{64}")"));
}

}  // namespace

}  // namespace accrete
