#include "client/cli/watch.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "base/clock.h"
#include "base/status.h"
#include "base/text.h"
#include "client/cli/describe.h"
#include "client/cli/describe_cluster.h"
#include "client/cli/interrupt.h"
#include "client/cli/overview.h"
#include "client/cli/screen.h"
#include "client/cli/terminal.h"
#include "ensemble/model/model_file.h"

namespace accrete::cli {
namespace {

constexpr double kRefreshSeconds = 1;

// Standard output. A terminal has one picture that changes, and a pipe gets each new one in turn.
class Display {
 public:
  explicit Display(bool json)
      : redraws_(!json && CanRedraw(STDOUT_FILENO)), gap_(json ? "" : "\n") {}

  bool redraws() const { return redraws_; }
  size_t height() const { return screen_.height(); }

  // `news` goes before the picture, and stays.
  absl::Status Show(const std::string& picture, const std::string& news = "") {
    const bool was_away = std::exchange(is_away_, false);
    if (std::exchange(picture_, picture) == picture && news.empty() && !was_away)
      return absl::OkStatus();
    return redraws_ ? screen_.Draw(picture, news) : Print(news + picture + gap_);
  }

  void ShowOutage(const absl::Status& outage) {
    if (std::exchange(is_away_, true)) return;
    const std::string note = "Will keep trying: " + Printable(outage.message());
    if (!redraws_) return Note(note);
    // If the terminal has gone, the next picture says so.
    screen_.Draw(note + "\n" + picture_).IgnoreError();
  }

 private:
  const bool redraws_;
  const std::string gap_;
  Screen screen_;
  std::string picture_;
  bool is_away_ = false;
};

size_t CountLines(const std::string& text) { return std::ranges::count(text, '\n'); }

// Leaves out the oldest jobs that have ended, as far as that helps.
std::string DescribeWithin(size_t height, Overview overview) {
  std::string whole = DescribeOverview(overview);
  if (CountLines(whole) <= height) return whole;
  const size_t surplus = CountLines(whole) - height + 1;
  size_t left_out = 0;
  std::vector<v1::JobStatus> shown;
  for (const v1::JobStatus& job : overview.jobs) {
    if (left_out < surplus && !job.reason().empty()) {
      ++left_out;
    } else {
      shown.push_back(job);
    }
  }
  if (left_out == 0) return whole;
  overview.jobs = std::move(shown);
  return absl::StrCat("  Not shown: ", Count(left_out, "ended job"), ".\n",
                      DescribeOverview(overview));
}

std::string PictureOf(const Overview& overview, const Flags& flags, const Display& display) {
  if (flags.json) return OverviewToJson(overview);
  if (overview.jobs.empty()) return "  There are no jobs yet.\n\n" + DescribeOverview(overview);
  return display.redraws() ? DescribeWithin(display.height(), overview)
                           : DescribeOverview(overview);
}

absl::Status WatchCluster(const Client& client, const Flags& flags, Display& display,
                          const std::stop_token& stop) {
  do {
    const absl::StatusOr<Overview> overview = FetchOverview(client, flags.all);
    if (absl::IsUnavailable(overview.status())) {
      display.ShowOutage(overview.status());
      continue;
    }
    RETURN_IF_ERROR(overview.status());
    RETURN_IF_ERROR(display.Show(PictureOf(*overview, flags, display)));
  } while (Sleep(kRefreshSeconds, stop));
  return absl::OkStatus();
}

// The heaviest first, as the window may cut the list short.
std::string DescribeMembers(const v1::CandidateReport& ensemble) {
  std::vector members(ensemble.members().begin(), ensemble.members().end());
  if (members.empty()) return "";
  std::ranges::stable_sort(members, std::greater(),
                           [](const auto& member) { return std::abs(member.weight()); });
  std::vector<std::vector<std::string>> grid = {{"weight", "member"}};
  for (const v1::CandidateReport::Member& member : members)
    grid.push_back({absl::StrFormat("%.3f", member.weight()), member.name()});
  return "\n" + Tabulate(grid);
}

// Shows a job at once when it has a new iteration or ends, and otherwise now and then.
class JobView {
 public:
  JobView(bool json, Display& display) : json_(json), display_(display) {}

  absl::Status Take(const v1::JobUpdate& update) {
    if (update.has_report()) fresh_.push_back(update.report());
    if (!update.has_status()) return absl::OkStatus();
    const v1::JobStatus& status = update.status();
    if (fresh_.empty() && status.reason().empty() && SteadySeconds() < next_refresh_)
      return absl::OkStatus();
    next_refresh_ = SteadySeconds() + kRefreshSeconds;
    const std::vector<v1::IterationReport> reports = std::exchange(fresh_, {});
    return json_ ? display_.Show(JobToJson(status, reports)) : ShowText(status, reports);
  }

 private:
  absl::Status ShowText(const v1::JobStatus& status,
                        const std::vector<v1::IterationReport>& reports) {
    std::string news;
    for (const v1::IterationReport& report : reports) {
      absl::StrAppend(&news, SummarizeIteration(report), "\n");
      if (const v1::CandidateReport* winner = Winner(report)) ensemble_ = *winner;
    }
    const std::string job = DescribeJobs({&status, 1});
    if (display_.redraws()) return display_.Show(job + DescribeMembers(ensemble_), news);
    // A log needs no line for each second that passes, nor for the moment between two iterations.
    const std::pair standing(status.state(), reports.empty() ? status.waiting() : "");
    if (std::exchange(standing_, standing) == standing) return Print(news);
    return display_.Show(status.reason().empty() ? job : job + DescribeMembers(ensemble_), news);
  }

  const bool json_;
  Display& display_;
  std::vector<v1::IterationReport> fresh_;  // Not shown yet.
  v1::CandidateReport ensemble_;
  std::optional<std::pair<v1::JobStatus::State, std::string>> standing_;
  double next_refresh_ = 0;
};

}  // namespace

absl::Status Watch(const Channel& channel, const Flags& flags) {
  const Interrupt interrupt;
  Display display(flags.json);
  const Client client(channel, [&](const absl::Status& outage) { display.ShowOutage(outage); });
  if (flags.job.empty()) return WatchCluster(client, flags, display, interrupt.token());
  JobView view(flags.json, display);
  const absl::StatusOr<v1::JobStatus> last =
      client.Wait(flags.job, [&](const v1::JobUpdate& update) { return view.Take(update); },
                  {.stop = interrupt.token()});
  return interrupt.token().stop_requested() ? absl::OkStatus() : last.status();
}

}  // namespace accrete::cli
