#ifndef ACCRETE_TABLE_METRIC_H_
#define ACCRETE_TABLE_METRIC_H_

// Which metrics a head has, and a spec's metric in a head's terms. ensemble/metrics computes them.

#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"
#include "accrete/v1/table.pb.h"

namespace accrete {

// Those that every score of one head lists. The first is the one that it is fitted for.
std::vector<v1::Metric> MetricsOf(const v1::Head& head);

// Whether it can be computed for the head.
bool Applies(const v1::Metric& metric, const v1::Head& head);

// Whether it changes if a binary head's classes swap places.
bool DependsOnTheEvent(v1::Metric::Name name);

// InvalidArgument: the head is not binary.
absl::Status FixThreshold(double threshold, v1::Head& head);

// InvalidArgument: it is not a metric of this head, names a class that the head lacks, or has costs
// under which one decision is always best.
absl::StatusOr<v1::Metric> MetricFor(const v1::MetricSpec& spec, const v1::Head& head);

}  // namespace accrete

#endif  // ACCRETE_TABLE_METRIC_H_
