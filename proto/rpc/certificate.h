#ifndef ACCRETE_PROTO_RPC_CERTIFICATE_H_
#define ACCRETE_PROTO_RPC_CERTIFICATE_H_

#include <string>

#include "absl/status/statusor.h"

struct ssl_ctx_st;

namespace accrete {

// Both in PEM.
struct Certificate {
  std::string certificate;
  std::string private_key;
};

// A new P-256 key with a self-signed certificate for `server_name`. Clients trust this very
// certificate, so the name need not be the host's.
absl::StatusOr<Certificate> MakeCertificate(const std::string& server_name);

// Checks that the key is the certificate's, and that a client which trusts `trusted` would accept
// it today. Gives the name to expect in it: `host` if it has that one, or else its first.
absl::StatusOr<std::string> CheckCertificate(const Certificate& certificate,
                                             const std::string& trusted, const std::string& host);

// Has an OpenSSL server present it. False if it is damaged.
bool UseCertificate(const Certificate& certificate, ssl_ctx_st& context);

// The certificates or the key in a PEM text, without whatever stands beside them. Empty if there is
// none, or if the key has a password.
std::string CertificatesIn(absl::string_view pem);
std::string PrivateKeyIn(absl::string_view pem);

}  // namespace accrete

#endif  // ACCRETE_PROTO_RPC_CERTIFICATE_H_
