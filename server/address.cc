#include "server/address.h"

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/host.h"
#include "base/status.h"
#include "base/text.h"

namespace accrete {

absl::StatusOr<Address> Address::Parse(const std::string& text) {
  const size_t colon = text.rfind(':');
  Address address{text.substr(0, colon)};
  if (colon == std::string::npos || colon == 0 || text.find('/') != std::string::npos ||
      !absl::SimpleAtoi(text.substr(colon + 1), &address.port) || address.port < 0 ||
      address.port > UINT16_MAX) {
    return BadInput(Quote(text), " is not an address; write HOST:PORT, like 127.0.0.1:7070");
  }
  return address;
}

std::string Address::BareHost() const {
  return std::string(absl::StripSuffix(absl::StripPrefix(host, "["), "]"));
}

bool Address::IsLoopback() const {
  return host == "127.0.0.1" || host == "[::1]" || host == "localhost";
}

std::string Address::Dialable(int bound_port) const {
  return absl::StrCat(host == "0.0.0.0" || host == "[::]" ? HostName() : host, ":",
                      port == 0 ? bound_port : port);
}

}  // namespace accrete
