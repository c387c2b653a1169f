#ifndef ACCRETE_WORKER_PARAMETER_CLIENT_H_
#define ACCRETE_WORKER_PARAMETER_CLIENT_H_

#include <functional>
#include <memory>

#include "accrete/v1/services.pb.h"
#include "subnetworks/training/parameter_group.h"
#include "worker/task_host.h"

namespace grpc {
class Channel;
}

namespace accrete {

// Reaches a parameter server in some other way than over the network.
using ServerDialer = std::function<std::shared_ptr<grpc::Channel>(const std::string& address)>;

// The servers of a lease, each with an equal run of the parameters. `dialer` may be empty, and the
// other two outlive the result.
//
// It waits out a server that is away for as long as the lease's patience, or until the host's order
// is to leave. Cancelled: it was told to stop. Unavailable: the servers have failed it.
std::unique_ptr<ParameterGroup> ConnectServers(const v1::Replica& replica,
                                               const ServerDialer& dialer, TaskHost& host);

}  // namespace accrete

#endif  // ACCRETE_WORKER_PARAMETER_CLIENT_H_
