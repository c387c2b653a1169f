#include <csignal>
#include <memory>

#include "base/log.h"
#include "base/status.h"
#include "client/cli/commands.h"
#include "client/cli/interrupt.h"
#include "client/cli/terminal.h"
#include "server/live/live_page.h"
#include "server/parameter_server.h"
#include "server/server.h"
#include "worker/resources.h"
#include "worker/worker.h"

namespace accrete::cli {

absl::Status Coordinator(const Flags& flags) {
  LogToStderr();
  Interrupt interrupt;
  ASSIGN_OR_RETURN(const std::unique_ptr<Server> server,
                   Server::Listen({flags.state, flags.listen, flags.advertise, flags.metrics,
                                   flags.certificate, flags.coordinator}));
  std::unique_ptr<LivePage> page;
  if (!flags.live.empty()) {
    ASSIGN_OR_RETURN(page, At("--live", LivePage::Listen(flags.live, server->certificate(),
                                                         server->coordinator())));
  }
  Log("listening",
      {{"address", server->address()},
       {"metrics", server->metrics_url()},
       {"next", "accrete worker --connect " + ShellWord(flags.state + "/worker.json")}});
  if (page != nullptr) {
    Log("live_page", {{"url", page->url()},
                      {"next", absl::StrCat("open it in a browser, and sign in with ", flags.state,
                                            "/client.json or a user's own connection file")}});
  }
  interrupt.Wait();
  Log("stopping");
  return absl::OkStatus();
}

absl::Status Worker(const Flags& flags) {
  LogToStderr();
  const Interrupt interrupt;
  // If this were ignored, as a parent can arrange, a child's cause of death would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  ASSIGN_OR_RETURN(const Channel channel, Channel::Open(flags.connect));
  const Resources given = AvailableResources();
  const auto make_child = [] { return MakeChildExecutor({"/proc/self/exe", {"accrete", "slot"}}); };
  return accrete::Worker(channel, {.slots = flags.threads.value_or(given.cores),
                                   .memory_bytes = flags.memory_bytes > 0 ? flags.memory_bytes
                                                                          : given.memory_bytes,
                                   .make_executor = make_child})
      .Run(interrupt.token());
}

absl::Status Ps(const Flags& flags) {
  LogToStderr();
  const Interrupt interrupt;
  ASSIGN_OR_RETURN(const Channel channel, Channel::Open(flags.connect));
  ASSIGN_OR_RETURN(const std::unique_ptr<ParameterServer> server,
                   ParameterServer::Listen(flags.ps_listen, flags.advertise));
  Log("listening", {{"address", server->address()}});
  return server->Run(channel, interrupt.token());
}

absl::Status Slot(const Flags& /*flags*/) { return RunSlotProcess(); }

absl::Status Init(const Flags& flags) {
  RETURN_IF_ERROR(InitStateFolder(flags.state, flags.advertise, flags.certificate));
  Note(absl::StrCat(
      "Prepared ", flags.state,
      ", with client.json for an administrator, worker.json for workers and ps.json for parameter "
      "servers. Next, try:\n"
      "  accrete coordinator --state ",
      ShellWord(flags.state),
      flags.advertise.empty() ? ""
                              : " --listen HOST:PORT --advertise " + ShellWord(flags.advertise)));
  return absl::OkStatus();
}

absl::Status Backup(const Flags& flags) {
  if (flags.out == "-") return BadInput("a backup is a folder, and not a stream; name a new one");
  RETURN_IF_ERROR(BackUpStateFolder(flags.state, flags.out));
  Note(absl::StrCat("Saved ", flags.out,
                    ". It holds every job's table, and the coordinator's key."));
  return absl::OkStatus();
}

}  // namespace accrete::cli
