#ifndef ACCRETE_CLIENT_CLI_LOCAL_SERVERS_H_
#define ACCRETE_CLIENT_CLI_LOCAL_SERVERS_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "accrete/v1/spec.pb.h"
#include "server/parameter_server.h"
#include "server/server.h"

namespace accrete::cli {

// The parameter servers of a `fit`, within its process. Thread-safe.
class LocalServers {
 public:
  // As many as the spec wants, which may be none. `coordinator` outlives them.
  absl::Status Start(const v1::JobSpec& spec, const Server& coordinator);
  // As a ServerDialer, for one of these.
  std::shared_ptr<grpc::Channel> Dial(const std::string& address);

 private:
  std::mutex mutex_;                                                 // Guards everything below.
  std::map<std::string, std::unique_ptr<ParameterServer>> servers_;  // By address.
  std::vector<std::jthread> attending_;
};

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_LOCAL_SERVERS_H_
