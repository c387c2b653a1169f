// Loads a coordinator with many workers that wait instead of training. Each task still takes a
// lease, heartbeats, two uploads and a result, and each worker fetches the table.
//
//   bench_fleet STATE WORKERS SECONDS_PER_TASK
//
// It serves until SIGTERM, and bench/cluster.py reads the coordinator's log.

#include <unistd.h>

#include <string>

#include "base/clock.h"
#include "base/random.h"
#include "base/secret.h"
#include "bench/simulated_workers.h"
#include "bench/support.h"

namespace accrete {
namespace {

v1::MixResult PretendToMix(const v1::MixTask& task) {
  v1::MixResult result;
  for (const v1::MixTask::Subnetwork& subnetwork : task.subnetworks()) {
    if (subnetwork.is_new()) result.add_evaluations()->set_loss(1);
  }
  for (const v1::MixTask::Candidate& candidate : task.candidates()) {
    v1::CandidateReport& report = *result.add_candidates();
    report.set_name(candidate.name());
    for (const int place : candidate.members())
      report.add_members()->set_name(task.subnetworks(place).name());
  }
  return result;
}

absl::StatusOr<v1::TaskResult> Pretend(const v1::Lease& lease, TaskHost& host, double seconds) {
  constexpr size_t kModelBytes = 10'000;
  constexpr size_t kLogitBytes = 2'000;
  RETURN_IF_ERROR(host.GetBlob(lease.task().dataset()).status());
  v1::TaskResult result;
  if (lease.task().has_mix()) *result.mutable_mix() = PretendToMix(lease.task().mix());
  if (lease.task().has_review()) result.mutable_review();
  if (!lease.task().has_train()) return result;
  Sleep(seconds * Random(lease.task().train().seed()).Uniform(0.5, 1.5), {});
  v1::TrainResult& train = *result.mutable_train();
  ASSIGN_OR_RETURN(*train.mutable_model(),
                   host.PutBlob(Blob::Own(RandomHex(8) + std::string(kModelBytes, 'm'))));
  ASSIGN_OR_RETURN(*train.mutable_logits(),
                   host.PutBlob(Blob::Own(RandomHex(8) + std::string(kLogitBytes, 'l'))));
  return result;
}

absl::Status Serve(const std::string& state, int count, double seconds) {
  const auto play = [=](const v1::Lease& lease, TaskHost& host) {
    return Pretend(lease, host, seconds);
  };
  ASSIGN_OR_RETURN(const std::vector<std::jthread> workers, StartWorkers(state, count, play));
  pause();
  return absl::OkStatus();
}

}  // namespace
}  // namespace accrete

int main(int argc, char** argv) {
  return accrete::ExitStatus(
      argc == 4 ? accrete::Serve(argv[1], std::stoi(argv[2]), std::stod(argv[3]))
                : accrete::BadInput("usage: bench_fleet STATE WORKERS SECONDS_PER_TASK"));
}
