#include "server/http_port.h"

#include <httplib.h>

#include "absl/strings/str_cat.h"

namespace accrete {

absl::StatusOr<int> BindHttpPort(const Address& address, httplib::Server& server) {
  // By default a second server could bind the same port.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  });
  if (address.port == 0) {
    if (const int port = server.bind_to_any_port(address.BareHost()); port >= 0) return port;
  } else if (server.bind_to_port(address.BareHost(), address.port)) {
    return address.port;
  }
  return absl::UnavailableError(
      absl::StrCat("cannot listen on ", address.host, ":", address.port,
                   "; the port may be taken or the address not this machine's"));
}

}  // namespace accrete
