#ifndef ACCRETE_TESTS_SERVER_COORDINATOR_FIXTURE_H_
#define ACCRETE_TESTS_SERVER_COORDINATOR_FIXTURE_H_

#include <memory>
#include <string>

#include "tests/server/actors.h"
#include "tests/server/simulated_disk.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {

// A coordinator on a clock and a disk that the test controls, with a worker that the test plays.
// By default a job has two builders on two folds, so an iteration is four tasks and then a mix.
class CoordinatorTest : public testing::Test {
 protected:
  static constexpr double kLease = 10;

  CoordinatorTest() { Restart(); }

  // After a power cut.
  void Restart() {
    disk_.DieAfter(0);
    coordinator_.reset();
    disk_.Revive(/*power_cut=*/true);
    coordinator_ = Must(Coordinator::Open(disk_, options_));
  }

  JobDesk& desk() { return coordinator_->desk(); }
  Dispatcher& dispatcher() { return coordinator_->dispatcher(); }

  static Blob Table(const std::string& split = "folds: 2") {
    return PackDataset(DatasetOf(SampleCsv(v1::Head::BINARY, 50), split));
  }

  absl::Status Upload(const Blob& table, size_t end = SIZE_MAX) {
    return Transfer(desk().BeginUpload(user_, StartOf(table)), table, end);
  }

  static v1::SubmitJobRequest Submission(const std::string& limits, const Blob& table = Table()) {
    v1::SubmitJobRequest request;
    *request.mutable_spec() =
        Spec("generator: {pool: {builders: [{name: a, net: {}}, {name: b, net: {}}]}}\n" + limits);
    request.set_dataset(Hash(table.bytes()));
    return request;
  }

  std::string Submit(const std::string& limits, const Blob& table = Table()) {
    Must(Upload(table));
    return Must(desk().Submit(user_, Submission(limits, table))).id();
  }

  // Without an id if there is no task.
  v1::Lease Lease() { return Must(dispatcher().LeaseTask(worker_, info_, 0)).lease(); }

  absl::Status Put(const v1::Lease& lease, const Blob& blob, bool is_checkpoint = false) {
    return Transfer(dispatcher().BeginUpload(worker_, StartOf(blob, lease.id(), is_checkpoint)),
                    blob);
  }

  absl::StatusOr<Blob> Fetch(const v1::Lease& lease, const std::string& hash) {
    v1::GetBlobRequest request;
    request.set_lease(lease.id());
    request.set_hash(hash);
    ASSIGN_OR_RETURN(const Source source, dispatcher().OpenBlob(worker_, request));
    return ReadSource(source);
  }

  absl::Status Complete(const v1::Lease& lease) {
    if (lease.task().has_train()) {
      RETURN_IF_ERROR(Put(lease, ModelOf(lease.task())));
      RETURN_IF_ERROR(Put(lease, LogitsOf(lease.task())));
    }
    v1::CompleteTaskRequest request;
    request.set_lease(lease.id());
    *request.mutable_result() = ResultOf(lease.task());
    return dispatcher().CompleteTask(worker_, request);
  }

  void HandBack(const v1::Lease& lease, const std::string& crash = "") {
    v1::CompleteTaskRequest request;
    request.set_lease(lease.id());
    if (!crash.empty()) request.set_crash(crash);
    Must(dispatcher().CompleteTask(worker_, request));
  }

  void CompleteNext(int tasks) {
    for (int task = 0; task < tasks; ++task) Must(Complete(Lease()));
  }

  void CompleteAll() {
    for (v1::Lease lease = Lease(); !lease.id().empty(); lease = Lease()) Must(Complete(lease));
  }

  v1::HeartbeatResponse Heartbeat(const v1::Lease& lease) {
    v1::HeartbeatRequest request;
    *request.mutable_worker() = info_;
    request.add_leases(lease.id());
    return dispatcher().Heartbeat(worker_, request);
  }
  bool IsRevoked(const v1::Lease& lease) { return !Heartbeat(lease).revoked().empty(); }

  void Pass(double seconds) {
    now_ += seconds;
    coordinator_->Tick();
  }

  JobDesk::News Read(const std::string& job) { return Must(desk().ReadNews(user_, job, 0, 0)); }

  absl::StatusOr<Blob> Download(const std::string& job) {
    ASSIGN_OR_RETURN(const JobDesk::Model model, desk().OpenModel(user_, job));
    return ReadSource(model.file);
  }

  absl::Status Resume(const std::string& job, const std::string& time = "", int iterations = 0) {
    v1::ResumeJobRequest request;
    request.set_id(job);
    if (!time.empty()) request.set_time(time);
    if (iterations != 0) request.set_iterations(iterations);
    return desk().Resume(user_, request).status();
  }

  size_t CountBlobs() { return disk_.List("blobs")->size(); }

  double now_ = 1000;
  CoordinatorOptions options_{.lease_seconds = kLease, .clock = [this] { return now_; }};
  SimulatedDisk disk_;
  std::unique_ptr<Coordinator> coordinator_;
  v1::TokenInfo user_ = Caller("ada");
  v1::TokenInfo worker_ = Caller("worker", v1::TokenInfo::WORKER);
  v1::WorkerInfo info_ = WorkerNamed("w");
};

}  // namespace accrete

#endif  // ACCRETE_TESTS_SERVER_COORDINATOR_FIXTURE_H_
