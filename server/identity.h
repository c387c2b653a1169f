#ifndef ACCRETE_SERVER_IDENTITY_H_
#define ACCRETE_SERVER_IDENTITY_H_

#include <string>

#include "absl/status/statusor.h"
#include "proto/rpc/certificate.h"

namespace accrete {

inline constexpr const char* kIdentityFile = "identity.json";

// How a coordinator proves itself. It outlasts a restart, and so do the connection files handed
// out.
struct Identity {
  Certificate certificate;
  std::string trusted;  // What clients trust: the certificate itself, or its authority's.
  std::string server_name;
};

// The paths of an operator's own certificate, in PEM. All may be empty, and `authority` alone too.
struct CertificateFiles {
  std::string certificate;
  std::string key;
  std::string authority;
};

// Reads and checks them. `host`, here and below, is the one that clients dial.
absl::StatusOr<Identity> ImportIdentity(const CertificateFiles& own, const std::string& host);

// The identity in a state folder. The operator's own takes its place there if it is given, and
// otherwise the first call makes one.
absl::StatusOr<Identity> LoadIdentity(const std::string& folder, const CertificateFiles& own,
                                      const std::string& host);

}  // namespace accrete

#endif  // ACCRETE_SERVER_IDENTITY_H_
