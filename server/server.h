#ifndef ACCRETE_SERVER_SERVER_H_
#define ACCRETE_SERVER_SERVER_H_

#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "base/blob_store.h"
#include "base/files.h"
#include "proto/rpc/channel.h"
#include "server/coordinator/coordinator.h"
#include "server/identity.h"

namespace grpc {
class Server;
class ServerBuilder;
class Service;
}  // namespace grpc

namespace accrete {

// A running coordinator. It serves until it is destroyed.
class Server {
 public:
  struct Options {
    std::string state_folder;
    std::string listen;     // HOST:PORT, where port 0 picks a free one.
    std::string advertise;  // The address in the connection files. By default `listen`.
  };

  // Listens with TLS, and then writes the connection files into the state folder.
  static absl::StatusOr<std::unique_ptr<Server>> Listen(const Options& options);
  // Opens no port and writes no file: only the two channels below reach it.
  static absl::StatusOr<std::unique_ptr<Server>> InProcess();

  ~Server();

  const std::string& address() const { return address_; }
  Channel ClientChannel() { return ChannelWith(tokens_.client); }
  Channel WorkerChannel() { return ChannelWith(tokens_.worker); }
  // A worker in this process can read its inputs straight from here.
  BlobStore& blobs() { return blobs_; }
  // An upload from within the process, which copies nothing. Returns the hash.
  std::string AddDataset(const Blob& packed) { return coordinator_.UploadDataset(packed); }

 private:
  explicit Server(Tokens tokens);
  bool Start(grpc::ServerBuilder& builder);
  Channel ChannelWith(const std::string& token);

  const Tokens tokens_;
  std::string address_ = "this process";
  std::optional<Descriptor> folder_lock_;
  BlobStore blobs_;
  Coordinator coordinator_{blobs_};
  std::unique_ptr<grpc::Service> search_service_;
  std::unique_ptr<grpc::Service> work_service_;
  std::unique_ptr<grpc::Server> server_;
  std::jthread ticker_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_SERVER_H_
