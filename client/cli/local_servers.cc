#include "client/cli/local_servers.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "proto/spec/resolve.h"

namespace accrete::cli {

absl::Status LocalServers::Start(const v1::JobSpec& spec, const Server& coordinator) {
  const v1::PlacementSpec::Replication* options = ReplicationOf(spec);
  const int count = options == nullptr ? 0 : std::max(options->servers(), 1);
  const std::lock_guard lock(mutex_);
  for (int started = 0; started < count; ++started) {
    ASSIGN_OR_RETURN(std::unique_ptr<ParameterServer> server, ParameterServer::InProcess());
    ParameterServer& own = *server;
    servers_[own.address()] = std::move(server);
    // It fails only on a wrong token.
    attending_.emplace_back(
        [&own, channel = coordinator.Connect("fit", v1::TokenInfo::PS)](
            const std::stop_token& stop) { own.Run(channel, stop).IgnoreError(); });
  }
  return absl::OkStatus();
}

std::shared_ptr<grpc::Channel> LocalServers::Dial(const std::string& address) {
  const std::lock_guard lock(mutex_);
  return servers_.at(address)->Connect();
}

}  // namespace accrete::cli
