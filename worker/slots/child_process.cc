#include "worker/slots/child_process.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <system_error>
#include <utility>

#include "base/clock.h"
#include "base/status.h"

namespace accrete {
namespace {

constexpr std::array kFaults = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};

// The kernel ends a process for lack of memory with the same signal as an operator does.
int64_t CountMemoryKills() {
  std::ifstream counters("/proc/vmstat");
  std::string name;
  for (int64_t count = 0; counters >> name >> count;) {
    if (name == "oom_kill") return count;
  }
  return 0;
}

absl::Status CannotStart(int error) {
  return absl::InternalError("cannot start a process for a slot: " +
                             std::generic_category().message(error));
}

}  // namespace

absl::StatusOr<std::unique_ptr<ChildProcess>> ChildProcess::Start(ChildCommand command) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return CannotStart(errno);
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  std::vector<char*> arguments(command.arguments.size() + 1);
  for (size_t i = 0; i < command.arguments.size(); ++i) arguments[i] = command.arguments[i].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.number(), STDIN_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  pid_t id = 0;
  const int error =
      posix_spawn(&id, command.program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return CannotStart(error);
  std::unique_ptr<ChildProcess> child(new ChildProcess(id, std::move(ours)));
  child->WatchMemory();
  return child;
}

ChildProcess::~ChildProcess() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(id_, nullptr, 0));
}

void ChildProcess::WatchMemory() {
  constexpr double kPeriod = 1;
  if (SteadySeconds() < watched_at_ + kPeriod) return;
  watched_at_ = SteadySeconds();
  const int64_t kills = CountMemoryKills();
  // The count rises before its victim has finished dying, so it is believed one look late.
  memory_kills_ = std::exchange(latest_memory_kills_, kills).value_or(kills);
}

absl::Status ChildProcess::AwaitEnd() {
  int status = 0;
  const pid_t id = std::exchange(id_, 0);
  TEMP_FAILURE_RETRY(waitpid(id, &status, 0));
  if (WIFEXITED(status))
    return absl::InternalError(absl::StrCat("its process exited with ", WEXITSTATUS(status)));
  const int signal = WTERMSIG(status);
  if (std::ranges::count(kFaults, signal) > 0)
    return absl::InternalError(absl::StrCat("its process ended with SIG", sigabbrev_np(signal)));
  if (signal == SIGKILL && CountMemoryKills() > memory_kills_) {
    return absl::InternalError(
        "its process was killed for lack of memory; give the worker more, or fewer slots");
  }
  return absl::CancelledError("its process was killed from outside");
}

}  // namespace accrete
