#include <array>
#include <atomic>
#include <future>
#include <map>
#include <thread>

#include "base/random.h"
#include "tests/end_to_end/cluster_fixture.h"

namespace accrete {
namespace {

// The default search with its races; long tasks of each family; and a refit.
constexpr std::array kSpecs = {
    "{folds: 3, iterations: 3}",
    "{folds: 2, iterations: 1, generator: {pool: {builders: ["
    "{name: net, net: {hidden: [64, 64], dropout: 0.1, epochs: 6000}},"
    "{name: boosted, boosted_trees: {learning_rate: 0.002, rounds: 2500, patience: 2500, "
    "features_per_split: 0.6}},"
    "{name: extra, extra_trees: {trees: 4000}}]}}}",
    "{folds: 1, iterations: 3, generator: {simple_dnn: {net: {epochs: 5000}}}}"};

class SoakTest : public ClusterTest {
 protected:
  using Models = std::map<std::string, std::string>;  // By flags.

  // Runs one job after another, with commands that must outlast the kills by themselves.
  Models RunJobs() {
    Models models;
    do {
      const int seed = jobs_++;
      const std::string flags = absl::StrCat("--spec ", seed % kSpecs.size(), " --seed ", seed);
      models[flags] = ModelOf(Submit(flags));
    } while (!is_over_);
    return models;
  }

  std::unique_ptr<Program> StartWorkerWith(size_t slots) {
    return Start(folder_, absl::StrCat("worker --connect state/worker.json --slots ", slots));
  }

  void Tally(const Program& coordinator) {
    for (const char* event :
         {"checkpoint_saved", "lease_expired", "task_handed_back", "task_crashed"})
      counts_[event] += CountOf(event, coordinator.Errors());
  }

  std::atomic<int> jobs_ = 0;
  std::atomic<bool> is_over_ = false;
  std::map<std::string, int> counts_;
};

int KillCount() {
  const char* count = std::getenv("ACCRETE_SOAK_KILLS");
  return count == nullptr ? 12 : std::stoi(count);
}

TEST_F(SoakTest, EveryModelHasTheBytesOfAnUndisturbedRun) {
  for (size_t i = 0; i < kSpecs.size(); ++i) folder_.Write(absl::StrCat(i), kSpecs[i]);
  std::array workers = {StartWorkerWith(1), StartWorkerWith(2)};
  std::array<std::future<Models>, kSpecs.size()> clients;
  for (auto& client : clients)
    client = std::async(std::launch::async, [this] { return RunJobs(); });

  Random random(1);
  while (counts_["coordinator kills"] + counts_["worker kills"] < KillCount()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(random.Below(900)));
    const size_t victim = random.Below(workers.size() + 1);
    if (victim == workers.size()) {
      ++counts_["coordinator kills"];
      Tally(*coordinator_);
      StartCoordinator();
      continue;
    }
    const bool is_gentle = random.Below(5) == 0;
    ++counts_[is_gentle ? "worker stops" : "worker kills"];
    workers[victim]->Signal(is_gentle ? SIGTERM : SIGKILL);
    workers[victim]->Wait();
    workers[victim] = StartWorkerWith(victim + 1);
  }
  is_over_ = true;

  Models models;
  for (auto& client : clients) models.merge(client.get());
  Tally(*coordinator_);
  EXPECT_EQ(nlohmann::json::parse(Do("status --json --all").out)["jobs"].size(), models.size());
  for (const auto& [flags, model] : models) EXPECT_EQ(model, ModelOfFit(flags)) << flags;
  EXPECT_EQ(counts_["task_crashed"], 0);
  EXPECT_GT(counts_["checkpoint_saved"], 0);
  counts_["jobs"] = jobs_;
  for (const auto& [kind, count] : counts_) std::cout << count << " " << kind << "\n";
}

}  // namespace

}  // namespace accrete
