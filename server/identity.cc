#include "server/identity.h"

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/secret.h"
#include "base/status.h"
#include "proto/rpc/connection_file.h"

namespace accrete {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Certificate, certificate, private_key)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tokens, client, worker)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Identity, certificate, server_name, tokens)

namespace {

constexpr int kFormatVersion = 1;

absl::StatusOr<Identity> CreateIdentity(const std::string& path) {
  Identity identity{.server_name = "accrete-coordinator", .tokens = Tokens::Make()};
  ASSIGN_OR_RETURN(identity.certificate, MakeCertificate(identity.server_name));
  nlohmann::json stored = identity;
  stored["version"] = kFormatVersion;
  RETURN_IF_ERROR(WriteFile(path, stored.dump(2) + "\n", {.mode = 0600}));
  return identity;
}

}  // namespace

Tokens Tokens::Make() { return {RandomHex(32), RandomHex(32)}; }

absl::StatusOr<Identity> LoadIdentity(const std::string& folder) {
  const std::string path = folder + "/identity.json";
  const absl::StatusOr<Blob> file = ReadFile(path);
  if (absl::IsNotFound(file.status())) return CreateIdentity(path);
  RETURN_IF_ERROR(file.status());
  try {
    const auto stored = nlohmann::json::parse(file->bytes());
    if (stored.at("version") > kFormatVersion)
      return BadInput(path, " is from a later format; upgrade accrete");
    return stored.get<Identity>();
  } catch (const nlohmann::json::exception&) {
    return BadInput(path,
                    " is damaged; restore it, or delete it and hand out the new connection files");
  }
}

absl::Status WriteConnectionFiles(const std::string& folder, const Identity& identity,
                                  const std::string& address) {
  const auto write = [&](const std::string& name, const std::string& token) {
    return WriteConnectionFile(
        folder + "/" + name,
        {address, token, identity.certificate.certificate, identity.server_name});
  };
  RETURN_IF_ERROR(write("worker.json", identity.tokens.worker));
  return write("client.json", identity.tokens.client);
}

}  // namespace accrete
