#include "worker/worker.h"

#include <sys/mman.h>
#include <sys/socket.h>

#include <array>
#include <future>

#include "proto/rpc/parameters.h"
#include "server/parameter_server.h"
#include "server/server.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"
#include "worker/slots/pipe.h"
#include "worker/task_runner.h"

namespace accrete {
namespace {

TEST(BlobCache, DropsTheLeastRecentlyUsedAndLetsOneLargeBlobStay) {
  BlobCache cache(20);
  std::string fetched;
  const auto get = [&](const std::string& name, size_t size) {
    Must(cache.Get(name, [&] {
      fetched += name;
      return SharedBlob{Blob::Own(std::string(size, 'x'))};
    }));
  };
  get("T", 1000);
  for (const char* name : {"a", "b", "a"}) get(name, 10);
  get("T", 1000);
  for (const char* name : {"c", "a", "b"}) get(name, 10);
  EXPECT_EQ(fetched, "Tabcb");
}

TEST(Pipe, CarriesABlobAsACopyOrAsItsFile) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  const Pipe near{Descriptor(ends[0])};
  const std::string large(3'000'000, 'x');
  auto sender = std::async(std::launch::async, [&] {
    const Pipe far{Descriptor(ends[1])};
    const auto file = std::make_shared<Descriptor>(memfd_create("test", 0));
    v1::SlotReply reply;
    reply.set_hash("h");
    return file->Write("mapped") && far.Send(reply, {Blob::Own(large)}) &&
           far.Send(reply, {{}, file});
  });
  v1::SlotReply reply;
  Blob blob;
  EXPECT_TRUE(near.Receive(reply, blob) && blob.bytes() == large);
  EXPECT_TRUE(near.Receive(reply, blob) && blob.bytes() == "mapped" && reply.hash() == "h");
  EXPECT_TRUE(sender.get());
  EXPECT_FALSE(near.Receive(reply, blob));
}

TEST(Worker, BlamesNoTaskForASlotThatCannotStart) {
  const auto server = Must(Server::InProcess(Must(State::InMemory({}))));
  Worker worker(server->Connect("test", v1::TokenInfo::WORKER), {.make_executor = [] {
                  return MakeChildExecutor({"/bin/false", {"false"}});
                }});
  EXPECT_THAT(worker.Run({}).message(), testing::HasSubstr("a slot could not start"));
}

// Holds blobs itself, and tells a task to leave once it has made `steps` calls of Advance.
class LeavingHost : public TaskHost {
 public:
  absl::StatusOr<SharedBlob> GetBlob(const std::string& hash) override {
    return SharedBlob{blobs_.at(hash)};
  }
  absl::StatusOr<std::string> PutBlob(const Blob& blob) override {
    return blobs_.emplace(Hash(blob.bytes()), blob).first->first;
  }
  void SaveCheckpoint(const Blob& saved) override { checkpoint = *PutBlob(saved); }
  Order order() override { return steps-- > 0 ? Order::kGoOn : Order::kLeave; }

  int steps = INT32_MAX;
  std::string checkpoint;

 private:
  std::map<std::string, Blob> blobs_;
};

TEST(TaskRunner, NamesAParameterServerThatItCannotReach) {
  LeavingHost host;
  v1::Lease lease;
  lease.mutable_task()->set_dataset(
      *host.PutBlob(PackDataset(DatasetOf(SampleCsv(v1::Head::BINARY, 50)))));
  *lease.mutable_task()->mutable_train()->mutable_builder() = Recipe("net: {}");
  // It is there, but is not the one whose certificate the lease has.
  const auto impostor = Must(ParameterServer::Listen("127.0.0.1:0", ""));
  v1::Replica& replica = *lease.mutable_replica();
  replica.set_replicas(1);
  replica.set_patience_seconds(0.2);
  v1::Replica::Server& server = *replica.add_servers();
  server.set_address(impostor->address());
  server.set_certificate(Must(MakeCertificate(kParameterServerName)).certificate);
  const absl::Status status = TaskRunner().Run(lease, host).status();
  EXPECT_TRUE(absl::IsUnavailable(status));
  EXPECT_THAT(status.message(), testing::AllOf(testing::HasSubstr(impostor->address()),
                                               testing::Not(testing::HasSubstr("token"))));
}

TEST(TaskRunner, GoesOnFromACheckpointAndStartsOverFromOneThatItCannotRead) {
  LeavingHost host;
  v1::Lease lease;
  lease.set_checkpoint_seconds(3600);
  lease.mutable_task()->set_dataset(
      *host.PutBlob(PackDataset(DatasetOf(SampleCsv(v1::Head::BINARY, 200)))));
  *lease.mutable_task()->mutable_train()->mutable_builder() = Recipe("extra_trees: {trees: 10}");
  const std::string expected = Must(TaskRunner().Run(lease, host)).train().model();

  absl::StatusOr<v1::TaskResult> result;
  int attempts = 0;
  for (; !result.ok() && attempts < 10; ++attempts) {
    host.steps = 3;
    lease.set_checkpoint(host.checkpoint);
    result = TaskRunner().Run(lease, host);
  }
  EXPECT_EQ(attempts, 4);
  EXPECT_EQ(Must(result).train().model(), expected);

  host.steps = INT32_MAX;
  lease.set_checkpoint(lease.task().dataset());
  EXPECT_EQ(Must(TaskRunner().Run(lease, host)).train().model(), expected);
}

}  // namespace

}  // namespace accrete
