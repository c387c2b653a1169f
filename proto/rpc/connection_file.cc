#include "proto/rpc/connection_file.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "base/files.h"
#include "base/status.h"

namespace accrete {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Connection, address, token, certificate, server_name)

absl::StatusOr<Connection> ReadConnectionFile(const std::string& path) {
  ASSIGN_OR_RETURN(const Blob file, ReadFile(path));
  const absl::Status refusal =
      BadInput(path,
               " is not a connection file; use client.json, worker.json or ps.json "
               "from the coordinator's --state folder");
  try {
    auto connection = nlohmann::json::parse(file.bytes()).get<Connection>();
    // gRPC aborts on a header that is not plain text.
    if (!std::ranges::all_of(connection.token, absl::ascii_isgraph)) return refusal;
    return connection;
  } catch (const nlohmann::json::exception&) {
    return refusal;  // The parser's own message could quote the token.
  }
}

absl::Status WriteConnectionFile(const std::string& path, const Connection& connection,
                                 bool replace) {
  return WriteFile(path, nlohmann::json(connection).dump(2) + "\n",
                   {.mode = 0600, .replace = replace});
}

}  // namespace accrete
