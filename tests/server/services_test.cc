#include <grpcpp/generic/generic_stub.h>

#include "accrete/v1/services.grpc.pb.h"
#include "client/cpp/client.h"
#include "proto/rpc/connection_file.h"
#include "server/server.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

// Calls any method, of any kind, with one empty message.
grpc::StatusCode Call(const Channel& channel, const google::protobuf::MethodDescriptor& method,
                      bool with_token) {
  const auto context = with_token ? channel.NewCall(30) : std::make_unique<grpc::ClientContext>();
  grpc::CompletionQueue queue;
  const auto await = [&] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  const auto call =
      grpc::GenericStub(channel.transport)
          .PrepareCall(context.get(), "/" + method.service()->full_name() + "/" + method.name(),
                       &queue);
  call->StartCall(&queue);
  await();
  const grpc::Slice nothing;
  grpc::ByteBuffer message(&nothing, 1);
  call->WriteLast(message, {}, &queue);
  await();
  do {
    call->Read(&message, &queue);
  } while (await());
  grpc::Status status;
  call->Finish(&status, &queue);
  await();
  return status.error_code();
}

class ServerTest : public testing::Test {
 protected:
  absl::StatusOr<std::unique_ptr<Server>> Listen(const std::string& folder,
                                                 const std::string& address = "127.0.0.1:0") {
    return Server::Listen({.state_folder = scratch_ / folder, .listen = address});
  }

  const Scratch scratch_;
  std::unique_ptr<Server> server_ = Must(Listen("state"));
};

TEST_F(ServerTest, AdmitsEveryCallOnlyWithItsOwnRolesToken) {
  const Channel client = Must(Channel::Open(scratch_ / "state/client.json"));
  const Channel worker = Must(Channel::Open(scratch_ / "state/worker.json"));
  const auto& file = *v1::Chunk::descriptor()->file();
  ASSERT_EQ(file.service_count(), 2);
  for (int i = 0; i < file.service_count(); ++i) {
    const bool for_workers = file.service(i)->name() == "WorkService";
    const Channel& right = for_workers ? worker : client;
    for (int j = 0; j < file.service(i)->method_count(); ++j) {
      const auto& method = *file.service(i)->method(j);
      SCOPED_TRACE(method.full_name());
      EXPECT_EQ(Call(right, method, false), grpc::UNAUTHENTICATED);
      EXPECT_EQ(Call(for_workers ? client : worker, method, true), grpc::UNAUTHENTICATED);
      EXPECT_THAT(Call(right, method, true),
                  testing::AnyOf(grpc::OK, grpc::NOT_FOUND, grpc::ABORTED, grpc::INVALID_ARGUMENT));
    }
  }
}

TEST_F(ServerTest, KeepsItsSecretsPrivate) {
  for (const char* name :
       {"state", "state/client.json", "state/worker.json", "state/identity.json"}) {
    using std::filesystem::perms;
    EXPECT_EQ(std::filesystem::status(scratch_ / name).permissions() & ~perms::owner_all,
              perms::none)
        << name;
  }
}

TEST_F(ServerTest, IsNotTrustedUnderAnotherCertificate) {
  const auto other = Must(Listen("other"));
  Connection connection = Must(ReadConnectionFile(scratch_ / "state/client.json"));
  connection.certificate = Must(ReadConnectionFile(scratch_ / "other/client.json")).certificate;
  Must(WriteConnectionFile(scratch_ / "mixed.json", connection));
  EXPECT_TRUE(absl::IsUnavailable(Must(Client::Connect(scratch_ / "mixed.json")).List().status()));
}

TEST_F(ServerTest, SharesNeitherItsFolderNorItsPort) {
  EXPECT_TRUE(absl::IsFailedPrecondition(Listen("state").status()));
  EXPECT_TRUE(absl::IsUnavailable(Listen("other", server_->address()).status()));
  EXPECT_FALSE(scratch_.Has("other/client.json"));
}

TEST_F(ServerTest, KeepsItsIdentityAcrossARestart) {
  const Connection before = Must(ReadConnectionFile(scratch_ / "state/client.json"));
  server_.reset();
  server_ = Must(Listen("state"));
  const Connection after = Must(ReadConnectionFile(scratch_ / "state/client.json"));
  EXPECT_EQ(after.token, before.token);
  EXPECT_EQ(after.certificate, before.certificate);
  EXPECT_EQ(after.address, server_->address());
}

TEST_F(ServerTest, TakesATableOfManyChunksAndChecksTheSpecItself) {
  Client client = Must(Client::Connect(scratch_ / "state/client.json"));
  const Dataset dataset = DatasetOf(SampleCsv(v1::Head::BINARY, 60000));
  v1::JobSpec spec = Spec();
  EXPECT_EQ(Must(client.Get(Must(client.Submit(dataset, spec)))).state(), v1::JobStatus::QUEUED);
  spec.set_folds(0);
  EXPECT_TRUE(Refused(client.Submit(dataset, spec), "folds is 0"));
}

}  // namespace

}  // namespace accrete
