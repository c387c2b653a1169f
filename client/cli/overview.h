#ifndef ACCRETE_CLIENT_CLI_OVERVIEW_H_
#define ACCRETE_CLIENT_CLI_OVERVIEW_H_

// What `status` shows, once or over and over.

#include <span>
#include <string>
#include <vector>

#include "client/cpp/client.h"

namespace accrete::cli {

struct Overview {
  std::vector<v1::JobStatus> jobs;  // Oldest first.
  bool has_more = false;
  v1::ListWorkersResponse fleet;
};

// With the latest page of jobs and all that are unfinished, or with every page.
absl::StatusOr<Overview> FetchOverview(const Client& client, bool all);
std::string DescribeOverview(const Overview& overview);

// Each is one line, with its end.
std::string OverviewToJson(const Overview& overview);
std::string JobToJson(const v1::JobStatus& status, std::span<const v1::IterationReport> reports);

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_OVERVIEW_H_
