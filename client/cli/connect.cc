#include "client/cli/connect.h"

#include <cstdlib>

#include "base/status.h"
#include "client/cli/terminal.h"

namespace accrete::cli {

std::string ConnectionFileOf(const Flags& flags) {
  const char* variable = std::getenv("ACCRETE_CONNECT");
  return flags.connect.empty() && variable != nullptr ? variable : flags.connect;
}

absl::StatusOr<Client> Connect(const Flags& flags) {
  const std::string file = ConnectionFileOf(flags);
  if (file.empty()) {
    return BadInput(
        "name the coordinator with --connect STATE/client.json, or set ACCRETE_CONNECT to that "
        "file");
  }
  return Client::Connect(file, [](const absl::Status& outage) {
    Note(absl::StrCat("Will keep trying: ", outage.message()));
  });
}

std::string JobCommand(const std::string& command, const Flags& flags) {
  return absl::StrCat("accrete ", command, " ", flags.job,
                      flags.connect.empty() ? "" : " --connect " + ShellWord(flags.connect));
}

}  // namespace accrete::cli
