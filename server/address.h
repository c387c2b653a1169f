#ifndef ACCRETE_SERVER_ADDRESS_H_
#define ACCRETE_SERVER_ADDRESS_H_

#include <string>

#include "absl/status/statusor.h"

namespace accrete {

inline constexpr const char* kDefaultAddress = "127.0.0.1:7070";
inline constexpr const char* kDefaultServerAddress = "127.0.0.1:0";  // Of a parameter server.

struct Address {
  // From HOST:PORT.
  static absl::StatusOr<Address> Parse(const std::string& text);

  // Without the brackets of an IPv6 address.
  std::string BareHost() const;
  bool IsLoopback() const;
  // As others would dial it. `bound_port` stands in for port 0, and this machine's name for a
  // wildcard.
  std::string Dialable(int bound_port) const;

  std::string host;
  int port = 0;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_ADDRESS_H_
