#include <memory>

#include "base/log.h"
#include "base/status.h"
#include "client/cli/commands.h"
#include "client/cli/interrupt.h"
#include "client/cli/terminal.h"
#include "server/server.h"
#include "worker/worker.h"

namespace accrete::cli {

absl::Status Coordinator(const Flags& flags) {
  LogToStderr();
  Interrupt interrupt;
  ASSIGN_OR_RETURN(const std::unique_ptr<Server> server,
                   Server::Listen({flags.state, flags.listen, flags.advertise}));
  Log(absl::StrCat("listening at ", server->address(),
                   "; add workers with: accrete worker --connect ",
                   ShellWord(flags.state + "/worker.json")));
  interrupt.Wait();
  return absl::OkStatus();
}

absl::Status Worker(const Flags& flags) {
  constexpr size_t kCacheBytes = size_t{1} << 30;
  LogToStderr();
  const Interrupt interrupt;
  ASSIGN_OR_RETURN(const Channel channel, Channel::Open(flags.connect));
  BlobStore cache(kCacheBytes);
  return accrete::Worker(channel, cache, flags.threads.value_or(AvailableCores()))
      .Run(interrupt.token());
}

}  // namespace accrete::cli
