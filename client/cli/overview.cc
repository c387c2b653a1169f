#include "client/cli/overview.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "client/cli/describe.h"
#include "client/cli/describe_cluster.h"

namespace accrete::cli {
namespace {

template <typename Messages>
std::string ToJsonList(const Messages& messages) {
  return absl::StrCat(
      "[",
      absl::StrJoin(messages, ",", [](std::string* out, const auto& one) { *out += ToJson(one); }),
      "]");
}

}  // namespace

absl::StatusOr<Overview> FetchOverview(const Client& client, bool all) {
  Overview overview;
  v1::ListJobsRequest request;
  do {
    ASSIGN_OR_RETURN(const v1::ListJobsResponse page, client.ListJobs(request));
    overview.jobs.insert(overview.jobs.end(), page.jobs().begin(), page.jobs().end());
    request.set_page_token(page.next_page_token());
    request.set_unfinished_only(!all);
    overview.has_more |= !all && !page.next_page_token().empty();
  } while (!request.page_token().empty());
  std::ranges::reverse(overview.jobs);
  ASSIGN_OR_RETURN(overview.fleet, client.ListWorkers());
  return overview;
}

std::string DescribeOverview(const Overview& overview) {
  return (overview.jobs.empty() ? "" : DescribeJobs(overview.jobs) + "\n") +
         DescribeWorkers(overview.fleet) + DescribeServers(overview.fleet);
}

std::string OverviewToJson(const Overview& overview) {
  return absl::StrCat(R"({"jobs":)", ToJsonList(overview.jobs), R"(,"has_more":)",
                      overview.has_more ? "true" : "false", R"(,"workers":)",
                      ToJsonList(overview.fleet.workers()), R"(,"servers":)",
                      ToJsonList(overview.fleet.servers()), "}\n");
}

std::string JobToJson(const v1::JobStatus& status, std::span<const v1::IterationReport> reports) {
  return absl::StrCat(R"({"job":)", ToJson(status), R"(,"iterations":)", ToJsonList(reports),
                      "}\n");
}

}  // namespace accrete::cli
