#ifndef ACCRETE_SERVER_PARAMETER_SERVER_H_
#define ACCRETE_SERVER_PARAMETER_SERVER_H_

#include <memory>
#include <stop_token>
#include <string>

#include "proto/rpc/channel.h"
#include "server/parameters/shard_host.h"

namespace grpc {
class Server;
class ServerBuilder;
class Service;
}  // namespace grpc

namespace accrete {

// A running parameter server. It keeps nothing on disk, and has a new certificate at each start,
// which its coordinator passes on to workers.
class ParameterServer {
 public:
  // `advertise` is what workers dial, and by default `listen`.
  static absl::StatusOr<std::unique_ptr<ParameterServer>> Listen(const std::string& listen,
                                                                 const std::string& advertise);
  // Opens no port: only the channels of Connect reach it.
  static absl::StatusOr<std::unique_ptr<ParameterServer>> InProcess();
  ~ParameterServer();

  const std::string& address() const { return self_.address(); }
  std::shared_ptr<grpc::Channel> Connect() const;

  // Serves whom the coordinator names, until `stop`. While that is away, its last word stands. It
  // fails if the token is refused.
  absl::Status Run(const Channel& coordinator, const std::stop_token& stop);

 private:
  ParameterServer();
  void Start(grpc::ServerBuilder& builder);

  v1::AttendRequest self_;
  ShardHost host_;
  std::unique_ptr<grpc::Service> service_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_PARAMETER_SERVER_H_
