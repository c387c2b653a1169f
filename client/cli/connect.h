#ifndef ACCRETE_CLIENT_CLI_CONNECT_H_
#define ACCRETE_CLIENT_CLI_CONNECT_H_

#include <string>

#include "client/cli/commands.h"
#include "client/cpp/client.h"

namespace accrete::cli {

// The connection file that the flag or the variable names.
std::string ConnectionFileOf(const Flags& flags);

// A client that tells the user when it waits for its coordinator.
absl::StatusOr<Client> Connect(const Flags& flags);

// `accrete COMMAND JOB` as the user would have to type it.
std::string JobCommand(const std::string& command, const Flags& flags);

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_CONNECT_H_
