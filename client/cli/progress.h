#ifndef ACCRETE_CLIENT_CLI_PROGRESS_H_
#define ACCRETE_CLIENT_CLI_PROGRESS_H_

#include <stop_token>
#include <string>

#include "client/cpp/client.h"

namespace accrete::cli {

class Recorder;

// What to do about a coordinator that cannot write, such as on a full disk.
enum class StorageTrouble { kWaitOut, kFail };

// Waits for a job to end. Meanwhile standard error shows a line for each iteration and, on a
// terminal, a bar below them, and `recorder` gets every update. Cancelled: `stop` came first.
absl::StatusOr<v1::JobStatus> Follow(const Client& client, const std::string& job,
                                     StorageTrouble trouble, Recorder& recorder,
                                     const std::stop_token& stop = {});

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_PROGRESS_H_
