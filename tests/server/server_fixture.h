#ifndef ACCRETE_TESTS_SERVER_SERVER_FIXTURE_H_
#define ACCRETE_TESTS_SERVER_SERVER_FIXTURE_H_

#include <grpcpp/generic/generic_stub.h>

#include <memory>
#include <string>

#include "client/cpp/client.h"
#include "server/server.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {

// A coordinator on a port of its own.
class ServerTest : public testing::Test {
 protected:
  absl::StatusOr<std::unique_ptr<Server>> Listen(const std::string& folder,
                                                 Server::Options options = {}) {
    options.state_folder = scratch_ / folder;
    if (options.listen.empty()) options.listen = "127.0.0.1:0";
    return Server::Listen(options);
  }

  void Restart(const Server::Options& options = {}) {
    server_.reset();
    server_ = Must(Listen("state", options));
  }

  Channel ChannelOf(const std::string& file) { return Must(Channel::Open(scratch_ / file)); }
  Client Admin() { return Client(ChannelOf("state/client.json")); }

  Channel WithToken(const std::string& token) {
    Connection connection = ChannelOf("state/client.json").connection();
    connection.token = token;
    const std::string file = RandomHex(4);
    Must(WriteConnectionFile(scratch_ / file, connection));
    return ChannelOf(file);
  }

  Channel Enrol(const std::string& user, v1::TokenInfo::Role role = v1::TokenInfo::USER) {
    return WithToken(Must(Admin().CreateToken(user, role)).token());
  }

  // Calls a method of any kind with one message, and reads the answers to their end.
  static grpc::StatusCode Call(const Channel& channel, const std::string& method,
                               const std::string& request, bool with_token = true) {
    const auto context = with_token ? channel.NewCall(60) : std::make_unique<grpc::ClientContext>();
    grpc::CompletionQueue queue;
    const auto await = [&] {
      void* tag = nullptr;
      bool ok = false;
      return queue.Next(&tag, &ok) && ok;
    };
    const auto call =
        grpc::GenericStub(channel.transport()).PrepareCall(context.get(), method, &queue);
    call->StartCall(&queue);
    await();
    const grpc::Slice bytes(request);
    grpc::ByteBuffer message(&bytes, 1);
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

  const Scratch scratch_;
  const Dataset table_ = DatasetOf(SampleCsv(v1::Head::BINARY, 100), "folds: 2");
  std::unique_ptr<Server> server_ = Must(Listen("state"));
};

}  // namespace accrete

#endif  // ACCRETE_TESTS_SERVER_SERVER_FIXTURE_H_
