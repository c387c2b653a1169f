#ifndef ACCRETE_CLIENT_CLI_PYTHON_COMMANDS_H_
#define ACCRETE_CLIENT_CLI_PYTHON_COMMANDS_H_

#include "absl/status/status.h"
#include "client/cli/commands.h"

// The hidden commands that the Python package runs. They talk to it as relay.h says.

namespace accrete::cli {

absl::Status FitForPython(const Flags& flags);
// Ends with the event `job`, which has the id.
absl::Status SubmitForPython(const Flags& flags);
absl::Status WatchForPython(const Flags& flags);
absl::Status ReportForPython(const Flags& flags);
// The rows also have the foreign members' predictions, in the columns NAME[0], NAME[1] and so on.
absl::Status PredictForPython(const Flags& flags);

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_PYTHON_COMMANDS_H_
