#include "client/cli/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "absl/strings/str_format.h"
#include "client/cli/describe.h"
#include "client/cli/terminal.h"

namespace accrete::cli {
namespace {

bool CanRedraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 &&
         (terminal == nullptr || absl::string_view(terminal) != "dumb");
}

std::string Bar(const v1::JobStatus& status) {
  constexpr int kWidth = 30;
  const int filled = static_cast<int>(status.progress() * kWidth);
  std::string bar = absl::StrFormat(
      "[%-*s] %3.0f%%  %.0fs  %s", kWidth, std::string(filled, '#'), 100 * status.progress(),
      status.seconds(), status.has_model() ? DescribeHeadline(status.evaluation()) : "");
  // A line that wraps could not be erased.
  winsize window{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0)
    return bar.substr(0, window.ws_col - 1);
  return bar;
}

}  // namespace

absl::StatusOr<v1::JobStatus> Follow(Client& client, const std::string& job) {
  constexpr int kStatusesBeforeHint = 20;  // About two seconds.
  const bool draws_bar = CanRedraw();
  const auto draw = [&](const std::string& bar) {
    if (draws_bar) std::fputs(("\r\x1b[K" + bar).c_str(), stderr);
  };
  int idle_statuses = 0;
  absl::StatusOr<v1::JobStatus> last = client.Wait(job, [&](const v1::JobUpdate& update) {
    draw("");
    if (update.has_report()) return Note(SummarizeIteration(update.report()));
    idle_statuses = update.status().running_tasks() == 0 ? idle_statuses + 1 : 0;
    if (idle_statuses == kStatusesBeforeHint) {
      Note("Waiting for a worker. Start one with: accrete worker --connect STATE/worker.json");
    }
    draw(Bar(update.status()));
  });
  draw("");
  return last;
}

}  // namespace accrete::cli
