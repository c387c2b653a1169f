#ifndef ACCRETE_BENCH_SIMULATED_WORKERS_H_
#define ACCRETE_BENCH_SIMULATED_WORKERS_H_

#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/status.h"
#include "worker/worker.h"

namespace accrete {

using TaskPlayer = std::function<absl::StatusOr<v1::TaskResult>(const v1::Lease&, TaskHost&)>;

class PlayerExecutor : public Executor {
 public:
  explicit PlayerExecutor(TaskPlayer play) : play_(std::move(play)) {}

  absl::StatusOr<v1::TaskResult> Run(const v1::Lease& lease, TaskHost& host,
                                     int /*threads*/) override {
    return play_(lease, host);
  }

 private:
  const TaskPlayer play_;
};

// Real workers of one slot in this process, each with its own TLS connection, whose tasks `play`
// does. They stop with their threads.
inline absl::StatusOr<std::vector<std::jthread>> StartWorkers(const std::string& state_folder,
                                                              int count, const TaskPlayer& play) {
  std::vector<std::jthread> workers;
  for (int started = 0; started < count; ++started) {
    ASSIGN_OR_RETURN(const Channel channel, Channel::Open(state_folder + "/worker.json"));
    workers.emplace_back([=](const std::stop_token& stop) {
      const auto make = [&] { return std::make_unique<PlayerExecutor>(play); };
      Worker(channel, {.make_executor = make}).Run(stop).IgnoreError();
    });
  }
  return workers;
}

}  // namespace accrete

#endif  // ACCRETE_BENCH_SIMULATED_WORKERS_H_
