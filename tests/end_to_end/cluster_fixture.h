#ifndef ACCRETE_TESTS_END_TO_END_CLUSTER_FIXTURE_H_
#define ACCRETE_TESTS_END_TO_END_CLUSTER_FIXTURE_H_

#include <csignal>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>

#include "absl/strings/ascii.h"
#include "tests/end_to_end/program.h"
#include "tests/support/tables.h"

namespace accrete {

// A real coordinator, and short ways to run the other commands against it.
class ClusterTest : public testing::Test {
 protected:
  ClusterTest() {
    folder_.Write("train.csv", SampleCsv(v1::Head::MULTICLASS, 120));
    StartCoordinator();
  }

  // One that is running is killed first. The new one has another port.
  void StartCoordinator(const std::string& flags = "--lease 1s --checkpoint 0.05s") {
    coordinator_.reset();
    coordinator_ = Start(folder_, "coordinator --state state --listen 127.0.0.1:0 " + flags);
    coordinator_->AwaitOutput(R"("listening")");
  }

  std::unique_ptr<Program> StartWorker() {
    auto worker = Start(folder_, "worker --connect state/worker.json --slots 1");
    worker->AwaitOutput("worker_connected");
    return worker;
  }

  // Of a worker's latest slot.
  static pid_t SlotProcessOf(const Program& worker) {
    const std::string log = worker.Errors();
    const std::string field = R"("process":)";
    return std::stoi(log.substr(log.rfind(field) + field.size()));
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
  nlohmann::json StatusOf(const std::string& job) {
    return nlohmann::json::parse(Do("status --json " + job).out);
  }

  // These two give the model's hash.
  std::string ModelOf(const std::string& job) {
    Do("wait " + job);
    Do("download " + job + " --out " + job);
    return Hash(folder_.Read(job));
  }
  std::string ModelOfFit(const std::string& flags) {
    Succeed(folder_, "fit train.csv --label y --out fitted " + flags);
    return Hash(folder_.Read("fitted"));
  }

  static std::string Stop(Program& program) {
    program.Signal(SIGTERM);
    const Outcome outcome = program.Wait();
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.err;
  }

  const Scratch folder_;
  std::unique_ptr<Program> coordinator_;
};

}  // namespace accrete

#endif  // ACCRETE_TESTS_END_TO_END_CLUSTER_FIXTURE_H_
