#ifndef ACCRETE_SERVER_IDENTITY_H_
#define ACCRETE_SERVER_IDENTITY_H_

#include <string>

#include "absl/status/statusor.h"
#include "proto/rpc/certificate.h"

namespace accrete {

struct Tokens {
  static Tokens Make();

  std::string client;
  std::string worker;
};

// A coordinator's secrets. They outlast a restart, and so do the connection files handed out.
struct Identity {
  Certificate certificate;
  std::string server_name;
  Tokens tokens;
};

// Reads the identity in a state folder, or makes one at the first start.
absl::StatusOr<Identity> LoadIdentity(const std::string& folder);

// Writes client.json and worker.json for a coordinator that is reached at `address`.
absl::Status WriteConnectionFiles(const std::string& folder, const Identity& identity,
                                  const std::string& address);

}  // namespace accrete

#endif  // ACCRETE_SERVER_IDENTITY_H_
