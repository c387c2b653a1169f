#include "server/identity.h"

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/status.h"

namespace accrete {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Certificate, certificate, private_key)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Identity, certificate, trusted, server_name)

namespace {

constexpr int kFormatVersion = 2;
constexpr size_t kLargestPem = 4'000'000;

absl::StatusOr<Identity> MakeIdentity() {
  Identity identity{.server_name = "accrete-coordinator"};
  ASSIGN_OR_RETURN(identity.certificate, MakeCertificate(identity.server_name));
  identity.trusted = identity.certificate.certificate;
  return identity;
}

absl::StatusOr<Identity> ParseIdentity(const Blob& file, const std::string& path) {
  try {
    const auto stored = nlohmann::json::parse(file.bytes());
    if (stored.at("version") > kFormatVersion)
      return BadInput(path, " is from a later format; upgrade accrete");
    return stored.get<Identity>();
  } catch (const nlohmann::json::exception&) {
    return BadInput(path,
                    " is damaged; restore it, or delete it and hand out new connection files");
  }
}

}  // namespace

absl::StatusOr<Identity> ImportIdentity(const CertificateFiles& own, const std::string& host) {
  ASSIGN_OR_RETURN(const Blob chain, ReadFile(own.certificate, kLargestPem));
  ASSIGN_OR_RETURN(const Blob key, ReadFile(own.key, kLargestPem));
  ASSIGN_OR_RETURN(const Blob authority,
                   own.authority.empty() ? chain : ReadFile(own.authority, kLargestPem));
  Identity identity{{CertificatesIn(chain.bytes()), PrivateKeyIn(key.bytes())},
                    CertificatesIn(authority.bytes())};
  ASSIGN_OR_RETURN(identity.server_name,
                   CheckCertificate(identity.certificate, identity.trusted, host));
  return identity;
}

absl::StatusOr<Identity> LoadIdentity(const std::string& folder, const CertificateFiles& own,
                                      const std::string& host) {
  const std::string path = absl::StrCat(folder, "/", kIdentityFile);
  const absl::StatusOr<Blob> file = ReadFile(path);
  if (!file.ok() && !absl::IsNotFound(file.status())) return file.status();
  if (file.ok() && own.certificate.empty()) return ParseIdentity(*file, path);

  ASSIGN_OR_RETURN(const Identity identity,
                   own.certificate.empty() ? MakeIdentity() : ImportIdentity(own, host));
  nlohmann::json stored = identity;
  stored["version"] = kFormatVersion;
  const std::string text = stored.dump(2) + "\n";
  if (!file.ok() || file->bytes() != text) RETURN_IF_ERROR(WriteFile(path, text, {.mode = 0600}));
  return identity;
}

}  // namespace accrete
