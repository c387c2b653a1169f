#ifndef ACCRETE_CLIENT_CLI_WATCH_H_
#define ACCRETE_CLIENT_CLI_WATCH_H_

#include "client/cli/commands.h"
#include "client/cpp/client.h"

namespace accrete::cli {

// `status --watch`. It goes on until Ctrl-C or the end of the flags' job, and outlasts any absence
// of the coordinator.
absl::Status Watch(const Channel& channel, const Flags& flags);

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_WATCH_H_
