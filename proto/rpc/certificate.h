#ifndef ACCRETE_PROTO_RPC_CERTIFICATE_H_
#define ACCRETE_PROTO_RPC_CERTIFICATE_H_

#include <string>

#include "absl/status/statusor.h"

namespace accrete {

// Both in PEM.
struct Certificate {
  std::string certificate;
  std::string private_key;
};

// A new P-256 key with a self-signed certificate for `server_name`. Clients trust this very
// certificate, so the name need not be the host's.
absl::StatusOr<Certificate> MakeCertificate(const std::string& server_name);

}  // namespace accrete

#endif  // ACCRETE_PROTO_RPC_CERTIFICATE_H_
