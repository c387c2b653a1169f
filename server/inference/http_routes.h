#ifndef ACCRETE_SERVER_INFERENCE_HTTP_ROUTES_H_
#define ACCRETE_SERVER_INFERENCE_HTTP_ROUTES_H_

#include "server/inference/engine.h"

namespace httplib {
class Server;
}

namespace accrete {

// The protocol over HTTP, and /metrics. `engine` outlives the server.
void AddInferenceRoutes(Engine& engine, httplib::Server& server);

}  // namespace accrete

#endif  // ACCRETE_SERVER_INFERENCE_HTTP_ROUTES_H_
