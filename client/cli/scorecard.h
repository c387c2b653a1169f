#ifndef ACCRETE_CLIENT_CLI_SCORECARD_H_
#define ACCRETE_CLIENT_CLI_SCORECARD_H_

// What `evaluate` finds, and how it prints that.

#include <optional>
#include <string>
#include <vector>

#include "accrete/v1/report.pb.h"
#include "ensemble/metrics/comparison.h"

namespace accrete::cli {

struct Scorecard {
  struct Comparison {
    std::string head;
    std::vector<Difference> differences;
    bool has_first = false;  // The first is that of the metric that decides.
    bool has_one_class = false;
  };
  // All the rows, or those with one value in a column.
  struct Segment {
    std::string value;
    size_t rows = 0;
    v1::Evaluation evaluation;
    std::vector<Comparison> comparisons;  // For each head that has labels here.
  };

  v1::Head head;
  Segment all;
  std::optional<std::string> against;
  std::optional<std::string> group;
  std::optional<std::string> by;
  std::vector<Segment> segments;
};

std::string DescribeScorecard(const Scorecard& card);
std::string ScorecardToJson(const Scorecard& card);

// "f1 differs by -0.0210, with a 95% interval of -0.0340 to -0.00800".
std::string DescribeDifference(const Difference& difference);

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_SCORECARD_H_
