#ifndef ACCRETE_SERVER_SERVICES_SERVICES_H_
#define ACCRETE_SERVER_SERVICES_SERVICES_H_

#include <memory>

#include "server/coordinator/coordinator.h"

namespace grpc {
class Service;
}

namespace accrete {

// The gRPC faces of a coordinator, which outlives them.
std::unique_ptr<grpc::Service> MakeSearchService(Coordinator& coordinator);
std::unique_ptr<grpc::Service> MakeWorkService(Coordinator& coordinator);
std::unique_ptr<grpc::Service> MakeRosterService(Coordinator& coordinator);
std::unique_ptr<grpc::Service> MakeTokenService(Coordinator& coordinator);

}  // namespace accrete

#endif  // ACCRETE_SERVER_SERVICES_SERVICES_H_
