#ifndef ACCRETE_SERVER_INFERENCE_GRPC_SERVICE_H_
#define ACCRETE_SERVER_INFERENCE_GRPC_SERVICE_H_

#include <memory>
#include <string>
#include <vector>

#include "server/inference/engine.h"

namespace grpc {
class Service;
}

namespace accrete {

// The protocol over gRPC. Its listener checks the token. `engine` outlives it.
std::unique_ptr<grpc::Service> MakeInferenceService(Engine& engine);

// The paths of its health calls, which need no token.
std::vector<std::string> InferenceHealthCalls();

}  // namespace accrete

#endif  // ACCRETE_SERVER_INFERENCE_GRPC_SERVICE_H_
