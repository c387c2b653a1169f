#ifndef ACCRETE_SERVER_HTTP_PORT_H_
#define ACCRETE_SERVER_HTTP_PORT_H_

#include "absl/status/statusor.h"
#include "server/address.h"

namespace httplib {
class Server;
}

namespace accrete {

// Gives the port, which is a free one if the address has 0. Unavailable: it cannot be had.
absl::StatusOr<int> BindHttpPort(const Address& address, httplib::Server& server);

}  // namespace accrete

#endif  // ACCRETE_SERVER_HTTP_PORT_H_
