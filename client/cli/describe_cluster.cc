#include "client/cli/describe_cluster.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/text.h"
#include "client/cli/describe.h"
#include "client/cli/terminal.h"

namespace accrete::cli {
namespace {

using Grid = std::vector<std::vector<std::string>>;

std::string DescribeActivity(const v1::JobStatus& job) {
  if (!job.reason().empty()) return job.reason();
  if (!job.waiting().empty()) return "waiting: " + job.waiting();
  return absl::StrCat(Count(job.running_tasks(), "task"), " running, ", job.queued_tasks(),
                      " queued");
}

}  // namespace

std::string DescribeJobs(std::span<const v1::JobStatus> jobs) {
  Grid grid = {{"job", "state", "owner", "label", "time", "iterations", "score"}};
  for (const v1::JobStatus& job : jobs) {
    grid.push_back(
        {job.id(), absl::AsciiStrToLower(v1::JobStatus::State_Name(job.state())), job.owner(),
         job.label(),
         absl::StrFormat("%.0fs", job.seconds()) +
             (job.has_time_limit() ? absl::StrFormat(" of %.0fs", job.time_limit()) : ""),
         absl::StrCat(job.iterations(),
                      job.has_iteration_limit() ? absl::StrCat(" of ", job.iteration_limit()) : ""),
         DescribeHeadline(job.evaluation()), DescribeActivity(job)});
  }
  return Tabulate(grid);
}

std::string DescribeWorkers(const v1::ListWorkersResponse& listed) {
  if (listed.workers().empty()) return "  No worker is connected.\n";
  Grid grid = {{"worker", "host", "busy slots", "memory"}};
  for (const v1::WorkerStatus& status : listed.workers()) {
    grid.push_back(
        {status.worker().id(), status.worker().host(),
         absl::StrCat(status.running_tasks(), " of ", status.worker().slots()),
         absl::StrFormat("%.1f GB", static_cast<double>(status.worker().memory_bytes()) / 1e9)});
  }
  return Tabulate(grid);
}

std::string DescribeServers(const v1::ListWorkersResponse& listed) {
  if (listed.servers().empty()) return "";
  Grid grid = {{"parameter server", "address", "nets"}};
  for (const v1::ServerStatus& server : listed.servers())
    grid.push_back({server.id(), server.address(), absl::StrCat(server.nets())});
  return "\n" + Tabulate(grid);
}

std::string DescribeTokens(const v1::TokenList& listed) {
  Grid grid = {{"id", "user", "role"}};
  for (const v1::TokenInfo& token : listed.tokens()) {
    grid.push_back({token.id(), token.user(),
                    absl::AsciiStrToLower(v1::TokenInfo::Role_Name(token.role())),
                    token.revoked() ? "revoked" : ""});
  }
  return Tabulate(grid);
}

}  // namespace accrete::cli
