#ifndef ACCRETE_PROTO_SPEC_RESOLVE_H_
#define ACCRETE_PROTO_SPEC_RESOLVE_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"

namespace accrete {

// Checks a spec and fills in every default that does not depend on the table.
// Resolving a resolved spec changes nothing.
absl::StatusOr<v1::JobSpec> ResolveSpec(v1::JobSpec spec);

// Fills in a builder's defaults, its complexity among them.
v1::Builder ResolveBuilder(v1::Builder builder);

// How a spec replicates nets, under either placement. Null if it does not.
const v1::PlacementSpec::Replication* ReplicationOf(const v1::JobSpec& spec);

// The seconds of a time as users write it: 90, 90s, 10m or 1h30m.
absl::StatusOr<double> ParseTime(const std::string& text);

// The time limit of a resolved spec, in seconds.
std::optional<double> TimeLimit(const v1::JobSpec& spec);

// Its bounds on the model, in bytes and in seconds for one row.
std::optional<double> SizeLimit(const v1::JobSpec& spec);
std::optional<double> LatencyLimit(const v1::JobSpec& spec);

}  // namespace accrete

#endif  // ACCRETE_PROTO_SPEC_RESOLVE_H_
