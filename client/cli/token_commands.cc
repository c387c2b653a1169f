#include <filesystem>

#include "absl/strings/ascii.h"
#include "base/files.h"
#include "base/status.h"
#include "client/cli/commands.h"
#include "client/cli/connect.h"
#include "client/cli/describe.h"
#include "client/cli/describe_cluster.h"
#include "client/cli/terminal.h"

namespace accrete::cli {

absl::Status CreateToken(const Flags& flags) {
  ASSIGN_OR_RETURN(const Client client, Connect(flags));
  v1::TokenInfo::Role role{};
  v1::TokenInfo::Role_Parse(absl::AsciiStrToUpper(flags.role), &role);
  const std::string out = flags.out.empty() ? flags.user + ".json" : flags.out;
  if (out == "-") return BadInput("a token is written only to a file; name one with --out");
  // It may hold the only copy of another token.
  if (std::error_code missing; std::filesystem::exists(out, missing))
    return BadInput(out, " is already there; choose another name with --out");
  RETURN_IF_ERROR(CheckWritable(out));

  ASSIGN_OR_RETURN(const v1::CreateTokenResponse created, client.CreateToken(flags.user, role));
  Connection connection = client.channel().connection();
  connection.token = created.token();
  if (absl::Status written = WriteConnectionFile(out, connection, /*replace=*/false);
      !written.ok()) {
    client.RevokeTokens(created.info().id()).IgnoreError();  // Nobody has it anyway.
    return written;
  }
  Note(absl::StrCat("Saved ", out, ", the only copy of this token. Whoever has the file is ",
                    flags.user, ", in the role ", flags.role, "."));
  return Print(created.info().id() + "\n");
}

absl::Status ListTokens(const Flags& flags) {
  ASSIGN_OR_RETURN(const Client client, Connect(flags));
  ASSIGN_OR_RETURN(const v1::TokenList tokens, client.ListTokens());
  return Print(flags.json ? ToJson(tokens) + "\n" : DescribeTokens(tokens));
}

absl::Status RevokeTokens(const Flags& flags) {
  ASSIGN_OR_RETURN(const Client client, Connect(flags));
  ASSIGN_OR_RETURN(const v1::TokenList revoked, client.RevokeTokens(flags.user));
  return Print(DescribeTokens(revoked));
}

}  // namespace accrete::cli
