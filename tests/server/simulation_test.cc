// Users and workers who keep a record of all that a coordinator has acknowledged, and hold it to
// that.

#include <deque>
#include <optional>

#include "tests/server/actors.h"
#include "tests/server/simulated_world.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

struct Plan {
  std::string user;
  std::string spec;
  Blob table;
  int more_iterations = 0;  // Asked for once the job has finished.
};

// Takes one job from its upload to its deletion.
class User {
 public:
  User(SimulatedWorld& world, Plan plan, int number)
      : world_(world), plan_(std::move(plan)), caller_(Caller(plan_.user)) {
    *submission_.mutable_spec() = Spec(plan_.spec);
    submission_.set_dataset(Hash(plan_.table.bytes()));
    submission_.set_request_id(absl::StrCat(number));
  }

  const std::string& model() const { return model_; }

  void Act() {
    if (!has_uploaded_) return Upload();
    if (job_.empty() || world_.Mishap(0.1)) return Submit();
    if (cancels_ < 3 && world_.Mishap(0.03)) return Cancel();
    if (model_.empty()) Look();
  }

  void Delete() {
    world_.Send([this](Coordinator& own) { return own.desk().Delete(caller_, job_); },
                [this](const absl::Status& answer) {
                  Require(!answer.ok() || !has_deleted_, "a deleted job stays deleted");
                  has_deleted_ |= answer.ok();
                  // The answer to the call that did it may have been lost.
                  if (absl::IsNotFound(answer)) gone_ = true;
                });
  }
  bool is_done() const { return has_deleted_ || gone_; }

 private:
  void Upload() {
    const size_t end = world_.Mishap(0.6) ? world_.random().Below(plan_.table.size()) : SIZE_MAX;
    world_.Send(
        [=, this](Coordinator& own) {
          return Transfer(own.desk().BeginUpload(caller_, StartOf(plan_.table)), plan_.table, end);
        },
        [this](const absl::Status& answer) { has_uploaded_ |= answer.ok(); });
  }

  void Submit() {
    world_.Send([this](Coordinator& own) { return own.desk().Submit(caller_, submission_); },
                [this](const absl::StatusOr<v1::JobStatus>& answer) {
                  Require(!absl::IsNotFound(answer.status()), "an upload is kept");
                  if (!answer.ok()) return;
                  Require(job_.empty() || job_ == answer->id(), "a submission makes one job");
                  job_ = answer->id();
                });
  }

  void Cancel() {
    ++cancels_;
    world_.Send([this](Coordinator& own) { return own.desk().Cancel(caller_, job_); },
                [this](const auto& answer) { world_.counts()["cancels"] += answer.ok(); });
  }

  void Look() {
    world_.Send([this](Coordinator& own) { return own.desk().ReadNews(caller_, job_, 0, 0); },
                [this](const absl::StatusOr<JobDesk::News>& news) {
                  Require(news.ok(), "a job is kept: " + news.status().ToString());
                  Require(news->reports.size() >= reports_.size(), "reports are kept");
                  for (size_t i = 0; i < news->reports.size(); ++i) {
                    const std::string report = news->reports[i].SerializeAsString();
                    if (i == reports_.size()) reports_.push_back(report);
                    Require(reports_[i] == report, "an iteration is committed once");
                  }
                  React(news->status);
                });
  }

  void React(const v1::JobStatus& status) {
    Require(status.state() != v1::JobStatus::FAILED, "no job fails: " + status.reason());
    const int wanted = submission_.spec().iterations() + plan_.more_iterations;
    Require(status.iteration_limit() <= wanted, "a budget is added once");
    if (status.reason().empty()) return;
    if (status.state() == v1::JobStatus::FINISHED && status.iterations() == wanted)
      return Download();
    v1::ResumeJobRequest request;
    request.set_id(job_);
    if (status.state() == v1::JobStatus::FINISHED) {
      request.set_iterations(plan_.more_iterations);
      request.set_request_id("more");
    }
    world_.Send([=, this](Coordinator& own) { return own.desk().Resume(caller_, request); },
                [this](const auto& answer) { world_.counts()["resumes"] += answer.ok(); });
  }

  void Download() {
    world_.Send(
        [this](Coordinator& own) -> absl::StatusOr<Blob> {
          ASSIGN_OR_RETURN(const JobDesk::Model model, own.desk().OpenModel(caller_, job_));
          return ReadSource(model.file);
        },
        [this](const absl::StatusOr<Blob>& model) { model_ = Hash(Must(model).bytes()); });
  }

  SimulatedWorld& world_;
  const Plan plan_;
  const v1::TokenInfo caller_;
  v1::SubmitJobRequest submission_;
  bool has_uploaded_ = false;
  std::string job_;
  int cancels_ = 0;
  std::vector<std::string> reports_;
  std::string model_;
  bool has_deleted_ = false;
  bool gone_ = false;
};

// What all workers together know of one task.
struct History {
  bool has_result = false;
  bool has_checkpoint = false;
  int crashes_sent = 0;
};
using Histories = std::map<std::pair<std::string, uint64_t>, History>;

class Worker {
 public:
  Worker(SimulatedWorld& world, Histories& histories, const std::string& name)
      : world_(world), histories_(histories), info_(WorkerNamed(name)) {}

  void Act() {
    if (world_.Mishap(0.02)) lease_.reset();  // It is killed, and started again.
    if (!lease_) return Lease();
    const v1::Task& task = lease_->task();
    if (world_.Mishap(0.2)) return Heartbeat();
    if (world_.Mishap(0.02)) return Complete(std::nullopt);
    // A third crash would set the task aside, and so would one that is counted twice.
    if (world_.Mishap(0.03) && HistoryOf(*lease_).crashes_sent++ < 2) return Complete("a crash");
    if (stage_ == 0) return Fetch();
    if (task.has_train() && stage_ == 1) return Put(Blob::Own("state of " + lease_->id()), true);
    if (task.has_train() && stage_ < 4) return Put(stage_ == 2 ? ModelOf(task) : LogitsOf(task));
    Complete("");
  }

 private:
  History& HistoryOf(const v1::Lease& lease) {
    return histories_[{lease.job(), lease.task().id()}];
  }

  // Moves on a stage if the call succeeds, and gives the task up if its lease is over.
  template <typename Call>
  void Advance(Call call) {
    world_.Send(call, [this, id = lease_->id(), stage = stage_](const absl::Status& answer) {
      Require(!absl::IsPermissionDenied(answer) || stage == 0, "a blob that was put is kept");
      if (!lease_ || lease_->id() != id) return;
      if (answer.ok() && stage_ == stage) ++stage_;
      if (absl::IsAborted(answer)) lease_.reset();
    });
  }

  void Lease() {
    world_.Send([this](Coordinator& own) { return own.dispatcher().LeaseTask(caller_, info_, 0); },
                [this](const absl::StatusOr<v1::LeaseTaskResponse>& answer) {
                  if (!answer.ok() || !answer->has_lease()) return;
                  const History& history = HistoryOf(answer->lease());
                  Require(!history.has_result, "a result is kept");
                  Require(!history.has_checkpoint || history.crashes_sent >= 2 ||
                              !answer->lease().checkpoint().empty(),
                          "a checkpoint is kept");
                  if (lease_) return;
                  lease_ = answer->lease();
                  stage_ = 0;
                });
  }

  void Heartbeat() {
    v1::HeartbeatRequest request;
    *request.mutable_worker() = info_;
    request.add_leases(lease_->id());
    world_.Send(
        [=, this](Coordinator& own) {
          return absl::StatusOr<v1::HeartbeatResponse>(
              own.dispatcher().Heartbeat(caller_, request));
        },
        [this](const auto& answer) {
          if (lease_ && std::ranges::count(answer->revoked(), lease_->id()) > 0) lease_.reset();
        });
  }

  void Fetch() {
    std::vector<std::string> hashes = {lease_->task().dataset()};
    if (!lease_->checkpoint().empty()) hashes.push_back(lease_->checkpoint());
    for (const auto& subnetwork : lease_->task().mix().subnetworks())
      hashes.insert(hashes.end(), subnetwork.logits().begin(), subnetwork.logits().end());
    Advance([this, hashes, id = lease_->id()](Coordinator& own) {
      for (const std::string& hash : hashes) {
        v1::GetBlobRequest request;
        request.set_lease(id);
        request.set_hash(hash);
        ASSIGN_OR_RETURN(const Source source, own.dispatcher().OpenBlob(caller_, request));
        RETURN_IF_ERROR(ReadSource(source).status());
      }
      return absl::OkStatus();
    });
  }

  void Put(const Blob& blob, bool is_checkpoint = false) {
    Advance([=, this, lease = *lease_](Coordinator& own) {
      absl::Status put = Transfer(
          own.dispatcher().BeginUpload(caller_, StartOf(blob, lease.id(), is_checkpoint)), blob);
      HistoryOf(lease).has_checkpoint |= is_checkpoint && put.ok() && !world_.disk().is_dead();
      return put;
    });
  }

  // An empty crash stands for the result, and none for handing the task back.
  void Complete(const std::optional<std::string>& crash) {
    v1::CompleteTaskRequest request;
    request.set_lease(lease_->id());
    if (crash == "") *request.mutable_result() = ResultOf(lease_->task());
    if (crash > "") request.set_crash(*crash);
    Advance([=, this, lease = *lease_](Coordinator& own) {
      absl::Status answer = own.dispatcher().CompleteTask(caller_, request);
      if (world_.disk().is_dead()) return answer;
      world_.counts()["ignored answers"] += absl::IsAborted(answer);
      if (answer.ok() && request.has_result())
        Require(!std::exchange(HistoryOf(lease).has_result, true), "a result is taken once");
      return answer;
    });
    if (!request.has_result()) lease_.reset();
  }

  SimulatedWorld& world_;
  Histories& histories_;
  const v1::WorkerInfo info_;
  const v1::TokenInfo caller_ = Caller("workers", v1::TokenInfo::WORKER);
  std::optional<v1::Lease> lease_;
  int stage_ = 0;
};

// Another number makes it another process.
void AttendAsServer(SimulatedWorld& world, int number) {
  v1::AttendRequest request;
  request.set_address("server");
  request.set_certificate(absl::StrCat(number));
  request.set_leaving(world.Mishap(0.02));
  world.Send(
      [=](Coordinator& own) {
        return own.roster().Attend(Caller("ps", v1::TokenInfo::PS), request);
      },
      [](const auto& /*roster*/) {});
}

// Races, lookahead, replicas, a refit, and two users with one table. With `in_two_steps`, one job
// is given more budget.
std::vector<Plan> Plans(bool in_two_steps) {
  const std::string csv = SampleCsv(v1::Head::BINARY, 60);
  const Blob folds = PackDataset(DatasetOf(csv, "folds: 3"));
  const Blob forward = PackDataset(DatasetOf(csv, "order_by: a"));
  const std::string pool =
      "generator: {pool: {builders: [{name: a, net: {}}, {name: b, net: {}}]}}";
  return {{"ada", "iterations: 3\nlookahead: 1", folds},
          {"ben", pool + "\nplacement: {replication: {replicas: 2}}\niterations: 2", folds},
          {"ada", pool + "\nlookahead: 2" + (in_two_steps ? "\niterations: 2" : "\niterations: 3"),
           forward, in_two_steps ? 1 : 0}};
}

template <typename Condition, typename Action>
void RunUntil(SimulatedWorld& world, Condition is_over, Action act) {
  for (int step = 0; !is_over(); ++step) {
    Require(step < 200'000, "every job ends");
    if (world.messages() < 2 || world.Mishap(0.6)) act();
    world.Step();
  }
}

// Gives the hashes of the models.
std::vector<std::string> Simulate(SimulatedWorld& world, const std::vector<Plan>& plans) {
  Histories histories;
  std::deque<User> users;
  std::deque<Worker> workers;
  for (const Plan& plan : plans) users.emplace_back(world, plan, users.size());
  for (const char* name : {"a", "b", "c"}) workers.emplace_back(world, histories, name);
  Random& random = world.random();
  int server = 0;
  RunUntil(
      world, [&] { return std::ranges::none_of(users, &std::string::empty, &User::model); },
      [&] {
        if (random.Below(10) == 0)
          return AttendAsServer(world, server += world.Mishap(0.02) ? 1 : 0);
        random.Below(6) == 0 ? users[random.Below(users.size())].Act()
                             : workers[random.Below(workers.size())].Act();
      });
  world.DropMessages();
  RunUntil(
      world, [&] { return std::ranges::all_of(users, &User::is_done); },
      [&] { users[random.Below(users.size())].Delete(); });

  Coordinator& coordinator = world.CalmDown();
  Require(
      Must(coordinator.desk().ListJobs(Caller("root", v1::TokenInfo::ADMIN), {})).jobs().empty(),
      "there were no other jobs, and the deleted ones are gone");
  Require(world.disk().List("blobs")->empty() && world.disk().List("drafts")->empty(),
          "nothing is left behind");
  std::vector<std::string> models(users.size());
  std::ranges::transform(users, models.begin(), &User::model);
  return models;
}

int SeedCount() {
  const char* count = std::getenv("ACCRETE_SIMULATIONS");
  return count == nullptr ? 12 : std::stoi(count);
}

TEST(Simulation, LosesNothingAcknowledgedAndCommitsNothingTwice) {
  SimulatedWorld calm(0, /*has_faults=*/false);
  const std::vector<std::string> undisturbed = Simulate(calm, Plans(false));
  const std::vector<Plan> plans = Plans(true);
  std::map<std::string, int> counts;
  for (int seed = 1; seed <= SeedCount(); ++seed) {
    SimulatedWorld world(seed, /*has_faults=*/true);
    ASSERT_NO_THROW(EXPECT_EQ(Simulate(world, plans), undisturbed)) << "seed " << seed;
    for (const auto& [kind, count] : world.counts()) counts[kind] += count;
  }
  EXPECT_EQ(counts.size(), 9);
  for (const auto& [kind, count] : counts) {
    EXPECT_GT(count, SeedCount() / 2) << kind;
    std::cout << count << " " << kind << "\n";
  }
}

TEST(Simulation, IsTheSameForTheSameSeed) {
  SimulatedWorld first(7, /*has_faults=*/true);
  SimulatedWorld second(7, /*has_faults=*/true);
  Simulate(first, Plans(true));
  Simulate(second, Plans(true));
  EXPECT_EQ(first.counts(), second.counts());
}

TEST(Simulation, NoticesADiskThatDoesNotSync) {
  SimulatedWorld world(1, /*has_faults=*/true);
  world.disk().IgnoreSyncs();
  EXPECT_THROW(Simulate(world, Plans(true)), std::logic_error);
}

}  // namespace

}  // namespace accrete
