#ifndef ACCRETE_PROTO_SPEC_METRIC_H_
#define ACCRETE_PROTO_SPEC_METRIC_H_

// Metrics as users write them.

#include <string>

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"

namespace accrete {

// "average_precision", as scores and specs have it.
std::string NameOf(v1::Metric::Name name);

// Takes such a name.
bool HigherIsBetter(const std::string& name);

// False for those that a model could max out by deciding the same for every row.
bool CanFitFor(v1::Metric::Name name);

// The kind of head that it calls for, or AUTO if the label must tell.
v1::Head::Kind KindFor(v1::Metric::Name name);

// From a flag: mae, recall_at_precision:0.8, lift:5% or cost:fp=1,fn=20. The result is resolved.
absl::StatusOr<v1::MetricSpec> ParseMetric(const std::string& text);

// Checks that its options are those of its name, and fills in their defaults.
absl::Status ResolveMetric(v1::MetricSpec& metric);

}  // namespace accrete

#endif  // ACCRETE_PROTO_SPEC_METRIC_H_
