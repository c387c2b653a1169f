#ifndef ACCRETE_CLIENT_CLI_DESCRIBE_H_
#define ACCRETE_CLIENT_CLI_DESCRIBE_H_

// Reports and models as text for people, and as JSON for scripts.

#include <string>
#include <vector>

#include "accrete/v1/model.pb.h"
#include "ensemble/model/featurizer.h"

namespace accrete::cli {

// With so many significant digits, or in full if it is a large one.
std::string DescribeNumber(double value, int digits = 4);
// "log_loss 0.412", or "-". For several heads, their joint loss.
std::string DescribeHeadline(const v1::Evaluation& evaluation);
// "0.412 ± 0.008", with the standard error if there is one, and "prior 0.693".
std::string DescribeValue(const v1::Score& score);
std::string DescribePrior(const v1::Score& score);
// "rmse", or among several heads "price: rmse".
std::string DescribeMetric(const v1::Score& score, bool has_heads);
// A line for each metric.
std::string DescribeScores(const v1::Evaluation& evaluation);

// "binary label 'churn' (no, yes)".
std::string DescribeHead(const v1::Head& head);
// For each type, its columns.
std::string DescribeColumnTypes(const v1::Schema& schema);
// "'age', 'job', 7 more".
std::string DescribeColumnNames(const v1::Schema& schema);
// A line for each column.
std::string DescribeSchema(const v1::Schema& schema);

// The members with their weights, and the held-out score.
std::string DescribeEnsemble(const v1::Manifest& manifest);
// The layers of the nets that have hidden ones, for `embed` and --featurizer.
std::string DescribeLayers(const std::vector<NetOutline>& nets);
// A line for each subnetwork and each candidate.
std::string DescribeIteration(const v1::IterationReport& iteration);
// The `replay` that repeats the search, if one can.
std::string DescribeReplay(const v1::Manifest& manifest);
// One line: what was tried and how the ensemble stands.
std::string SummarizeIteration(const v1::IterationReport& iteration);

// With the field names of the .proto files, and without a line end.
std::string ToJson(const google::protobuf::Message& message, bool with_defaults = true);

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_DESCRIBE_H_
