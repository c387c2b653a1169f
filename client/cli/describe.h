#ifndef ACCRETE_CLIENT_CLI_DESCRIBE_H_
#define ACCRETE_CLIENT_CLI_DESCRIBE_H_

// Reports and models as text for people, and as JSON for scripts.

#include <span>
#include <string>

#include "accrete/v1/job.pb.h"
#include "accrete/v1/model.pb.h"

namespace accrete::cli {

// "log_loss 0.412", or "-".
std::string DescribeHeadline(const v1::Evaluation& evaluation);
// All the metrics, on one line.
std::string DescribeScores(const v1::Evaluation& evaluation);

// "binary label 'churn' (no, yes)".
std::string DescribeHead(const v1::Head& head);
// A line that names the number columns, and one for the categories.
std::string DescribeColumnTypes(const v1::Schema& schema);
// A line for each column.
std::string DescribeSchema(const v1::Schema& schema);

// The members with their weights, and the held-out score.
std::string DescribeEnsemble(const v1::Manifest& manifest);
// A line for each subnetwork and each candidate.
std::string DescribeIteration(const v1::IterationReport& iteration);
// One line: what was tried and how the ensemble stands.
std::string SummarizeIteration(const v1::IterationReport& iteration);

std::string DescribeJobs(std::span<const v1::JobStatus> jobs);

// With the field names of the .proto files, and without a line end.
std::string ToJson(const google::protobuf::Message& message);

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_DESCRIBE_H_
