#ifndef ACCRETE_PROTO_SPEC_PARTS_H_
#define ACCRETE_PROTO_SPEC_PARTS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "accrete/v1/spec.pb.h"

// The steps of ResolveSpec that have files of their own, and what they share.

namespace accrete {

absl::Status ResolveHeads(v1::JobSpec& spec);
absl::Status ResolveGenerator(v1::JobSpec& spec);
// Strategies, ensemblers and selection. It comes after the generator.
absl::Status ResolveMixing(v1::JobSpec& spec);
// Families and monotone columns. It comes last.
absl::Status CheckConstraints(const v1::JobSpec& spec);
absl::Status CheckUserCode(const v1::JobSpec& spec);

absl::Status CheckOptimizer(const v1::OptimizerSpec& optimizer, const v1::ScheduleSpec& schedule);
// InvalidArgument: one is a label, or a column that the spec keeps from the members.
absl::Status CheckAreInputs(const google::protobuf::RepeatedPtrField<std::string>& columns,
                            const v1::JobSpec& spec);
// Those that the spec itself describes.
std::vector<const v1::NetRecipe*> NetsOf(const v1::JobSpec& spec);

}  // namespace accrete

#endif  // ACCRETE_PROTO_SPEC_PARTS_H_
