#ifndef ACCRETE_CLIENT_CLI_DESCRIBE_CLUSTER_H_
#define ACCRETE_CLIENT_CLI_DESCRIBE_CLUSTER_H_

// A coordinator's jobs, workers and tokens as tables for people.

#include <span>
#include <string>

#include "accrete/v1/services.pb.h"

namespace accrete::cli {

std::string DescribeJobs(std::span<const v1::JobStatus> jobs);
std::string DescribeWorkers(const v1::ListWorkersResponse& listed);
// Empty if there are none.
std::string DescribeServers(const v1::ListWorkersResponse& listed);
std::string DescribeTokens(const v1::TokenList& listed);

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_DESCRIBE_CLUSTER_H_
