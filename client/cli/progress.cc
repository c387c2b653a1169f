#include "client/cli/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/text.h"
#include "client/cli/describe.h"
#include "client/cli/recorder.h"
#include "client/cli/screen.h"
#include "client/cli/terminal.h"

namespace accrete::cli {
namespace {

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

absl::StatusOr<v1::JobStatus> Follow(const Client& client, const std::string& job,
                                     StorageTrouble trouble, Recorder& recorder,
                                     const std::stop_token& stop) {
  constexpr int kStatusesBeforeHint = 20;  // About two seconds.
  const bool draws_bar = CanRedraw(STDERR_FILENO);
  const auto draw = [&](const std::string& bar) {
    if (draws_bar) std::fputs(("\r\x1b[K" + bar).c_str(), stderr);
  };
  std::string waiting;
  int repeats = 0;
  const auto show = [&](const v1::JobUpdate& update) {
    draw("");
    recorder.Take(update);
    if (update.has_report()) Note(SummarizeIteration(update.report()));
    if (!update.has_status()) return absl::OkStatus();
    const v1::JobStatus& status = update.status();
    if (status.waits_for_storage() && trouble == StorageTrouble::kFail)
      return absl::ResourceExhaustedError(status.waiting());
    repeats = std::exchange(waiting, status.waiting()) == status.waiting() ? repeats + 1 : 0;
    if (repeats == kStatusesBeforeHint && !waiting.empty())
      Note(absl::StrCat("The job is waiting: ", Printable(waiting), "."));
    draw(Bar(status));
    return absl::OkStatus();
  };
  absl::StatusOr<v1::JobStatus> last = client.Wait(job, show, {recorder.wants_activity(), stop});
  draw("");
  return last;
}

}  // namespace accrete::cli
