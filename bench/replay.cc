// Runs a real search on a coordinator and notes what each task read, took and gave. Then it submits
// the same job to many workers, which move the same blobs and wait as long instead of training.
//
//   bench_replay STATE TABLE LABEL SPEC SLOTS
//
// It exits 1 unless both jobs end with the same model, and the second keeps the slots 85% busy.

#include <cstdio>
#include <map>
#include <mutex>
#include <string>

#include "base/clock.h"
#include "bench/simulated_workers.h"
#include "bench/support.h"
#include "client/cpp/client.h"
#include "oneapi/tbb/task_arena.h"
#include "proto/spec/parse.h"
#include "proto/spec/resolve.h"
#include "table/prepare/prepare.h"
#include "table/read/read.h"
#include "worker/resources.h"
#include "worker/task_runner.h"

namespace accrete {
namespace {

struct Recording {
  std::vector<std::string> inputs;
  std::vector<Blob> outputs;
  double seconds = 0;  // Without its transfers, which the replay makes again.
  v1::TaskResult result;
};

class RecordingHost : public TaskHost {
 public:
  RecordingHost(TaskHost& host, Recording& recording) : host_(host), recording_(recording) {}

  absl::StatusOr<SharedBlob> GetBlob(const std::string& hash) override {
    recording_.inputs.push_back(hash);
    return Untimed([&] { return host_.GetBlob(hash); });
  }
  absl::StatusOr<std::string> PutBlob(const Blob& blob) override {
    recording_.outputs.push_back(blob);
    return Untimed([&] { return host_.PutBlob(blob); });
  }
  void SaveCheckpoint(const Blob& /*checkpoint*/) override {}
  // A fold that loses its race here may be wanted for longer in the replay.
  Order order() override { return Order::kGoOn; }

 private:
  template <typename Call>
  std::invoke_result_t<Call> Untimed(Call call) {
    const double start = SteadySeconds();
    auto result = call();
    recording_.seconds -= SteadySeconds() - start;
    return result;
  }

  TaskHost& host_;
  Recording& recording_;
};

// Thread-safe.
class Tape {
 public:
  absl::StatusOr<v1::TaskResult> Record(const v1::Lease& lease, TaskHost& host) {
    Recording recording;
    RecordingHost recorder(host, recording);
    const double start = SteadySeconds();
    ASSIGN_OR_RETURN(recording.result,
                     tbb::task_arena(1).execute([&] { return runner_.Run(lease, recorder); }));
    recording.seconds += SteadySeconds() - start;
    const std::lock_guard lock(mutex_);
    recorded_seconds_ += recording.seconds;
    return (recordings_[KeyOf(lease.task())] = recording).result;
  }

  absl::StatusOr<v1::TaskResult> Play(const v1::Lease& lease, TaskHost& host) {
    // A fold that the race spared the first job plays the one before it.
    const Recording& recording = std::prev(recordings_.upper_bound(KeyOf(lease.task())))->second;
    RETURN_IF_ERROR(host.GetBlob(lease.task().dataset()).status());
    for (const std::string& hash : recording.inputs) RETURN_IF_ERROR(host.GetBlob(hash).status());
    const double start = SteadySeconds();
    double left = recording.seconds;
    for (; left > 0 && host.order() == Order::kGoOn;
         left = start + recording.seconds - SteadySeconds())
      Sleep(std::min(left, 0.05), {});
    {
      const std::lock_guard lock(mutex_);
      played_seconds_ += recording.seconds - std::max(left, 0.0);
    }
    if (left > 0) return absl::CancelledError("it was told to stop");
    for (const Blob& blob : recording.outputs) RETURN_IF_ERROR(host.PutBlob(blob).status());
    return recording.result;
  }

  // For after the workers have stopped.
  size_t size() const { return recordings_.size(); }
  double recorded_seconds() const { return recorded_seconds_; }
  double played_seconds() const { return played_seconds_; }

 private:
  using Key = std::pair<std::string, int>;

  static Key KeyOf(const v1::Task& task) {
    if (task.has_mix()) return {task.mix().candidates(0).name(), 0};
    if (task.has_review()) return {"review", 0};
    return {task.train().subnetwork(), task.train().has_refit() ? -1 : task.train().fold()};
  }

  TaskRunner runner_;
  std::mutex mutex_;  // Guards what follows. The recordings do not change while they are played.
  std::map<Key, Recording> recordings_;
  double recorded_seconds_ = 0;
  double played_seconds_ = 0;
};

struct Outcome {
  double seconds = 0;
  std::string model;
};

absl::StatusOr<Outcome> RunJob(const std::string& state, const Dataset& dataset,
                               const v1::JobSpec& spec, int slots, const TaskPlayer& play) {
  ASSIGN_OR_RETURN(const Client client, Client::Connect(state + "/client.json"));
  ASSIGN_OR_RETURN(const std::vector<std::jthread> workers, StartWorkers(state, slots, play));
  for (int joined = 0; joined < slots && Sleep(0.1, {});) {
    ASSIGN_OR_RETURN(const v1::ListWorkersResponse listed, client.ListWorkers());
    joined = listed.workers_size();
  }
  const double start = SteadySeconds();
  ASSIGN_OR_RETURN(const std::string job, client.Submit(dataset, spec));
  RETURN_IF_ERROR(client.Wait(job).status());
  const double seconds = SteadySeconds() - start;
  ASSIGN_OR_RETURN(const Blob model, client.Download(job));
  RETURN_IF_ERROR(client.Delete(job));
  return Outcome{seconds, Hash(model.bytes())};
}

absl::Status Measure(const std::string& state, const std::string& table, const std::string& label,
                     const std::string& yaml, int slots) {
  ASSIGN_OR_RETURN(v1::JobSpec spec, ParseSpec(yaml));
  spec.set_label(label);
  ASSIGN_OR_RETURN(spec, ResolveSpec(spec));
  ASSIGN_OR_RETURN(const TextTable text, ReadTable({table}, {label}));
  ASSIGN_OR_RETURN(const PreparedDataset prepared, PrepareDataset(text, spec));
  Tape tape;
  ASSIGN_OR_RETURN(const Outcome real,
                   RunJob(state, prepared.dataset, spec, AvailableResources().cores,
                          std::bind_front(&Tape::Record, &tape)));
  ASSIGN_OR_RETURN(const Outcome replayed, RunJob(state, prepared.dataset, spec, slots,
                                                  std::bind_front(&Tape::Play, &tape)));
  const double busy = tape.played_seconds() / (slots * replayed.seconds);
  std::printf("%zu tasks of %.0f s in all; on %d slots %.0f s of tasks in %.1f s, so %.1f%% busy\n",
              tape.size(), tape.recorded_seconds(), slots, tape.played_seconds(), replayed.seconds,
              100 * busy);
  if (real.model != replayed.model) return absl::InternalError("the replay was of another search");
  return busy >= 0.85 ? absl::OkStatus() : absl::InternalError("the slots were not 85% busy");
}

}  // namespace
}  // namespace accrete

int main(int argc, char** argv) {
  return accrete::ExitStatus(
      argc == 6 ? accrete::Measure(argv[1], argv[2], argv[3], argv[4], std::stoi(argv[5]))
                : accrete::BadInput("usage: bench_replay STATE TABLE LABEL SPEC SLOTS"));
}
