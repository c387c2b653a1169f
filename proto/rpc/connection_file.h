#ifndef ACCRETE_PROTO_RPC_CONNECTION_FILE_H_
#define ACCRETE_PROTO_RPC_CONNECTION_FILE_H_

#include <string>

#include "absl/status/statusor.h"

namespace accrete {

// All that one role needs to reach a coordinator. Whoever holds it can act in that role.
struct Connection {
  bool operator==(const Connection&) const = default;

  std::string address;
  std::string token;
  std::string certificate;
  std::string server_name;
};

absl::StatusOr<Connection> ReadConnectionFile(const std::string& path);

// The file appears whole, and only its owner can read it.
absl::Status WriteConnectionFile(const std::string& path, const Connection& connection,
                                 bool replace = true);

}  // namespace accrete

#endif  // ACCRETE_PROTO_RPC_CONNECTION_FILE_H_
