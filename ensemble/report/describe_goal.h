#ifndef ACCRETE_ENSEMBLE_REPORT_DESCRIBE_GOAL_H_
#define ACCRETE_ENSEMBLE_REPORT_DESCRIBE_GOAL_H_

// What a model is fitted for, and how it decides, as text for people.

#include <string>

#include "accrete/v1/model.pb.h"

namespace accrete {

// As `--metric` takes it, but for a cost matrix of more than two classes.
std::string DescribeMetric(const v1::Metric& metric);

// A line for the metric and each head's decision, and one each for any constraints and featurizer.
std::string DescribeGoal(const v1::Manifest& manifest);

// A sentence on rare events, after a line end; or nothing.
std::string DescribeSampling(const v1::Head& head, const v1::Split& split);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_REPORT_DESCRIBE_GOAL_H_
