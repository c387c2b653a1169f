#ifndef ACCRETE_SERVER_SERVICES_H_
#define ACCRETE_SERVER_SERVICES_H_

#include <memory>
#include <string>

#include "server/coordinator/coordinator.h"

namespace grpc {
class Service;
}

namespace accrete {

// The gRPC faces of a coordinator, which outlives them. Each admits only calls that carry `token`.
std::unique_ptr<grpc::Service> MakeSearchService(Coordinator& coordinator,
                                                 const std::string& token);
std::unique_ptr<grpc::Service> MakeWorkService(Coordinator& coordinator, const std::string& token);

}  // namespace accrete

#endif  // ACCRETE_SERVER_SERVICES_H_
