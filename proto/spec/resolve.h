#ifndef ACCRETE_PROTO_SPEC_RESOLVE_H_
#define ACCRETE_PROTO_SPEC_RESOLVE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"

namespace accrete {

// Checks a spec and fills in every default that does not depend on the table.
// Resolving a resolved spec changes nothing.
absl::StatusOr<v1::JobSpec> ResolveSpec(v1::JobSpec spec);

// The part of that which concerns its limits on time and iterations.
absl::Status ResolveLimits(v1::JobSpec& spec);

// Bytes that tell resolved specs apart, and stay the same when a release adds an option.
std::string Fingerprint(v1::JobSpec spec);

// Fills in a builder's defaults, its complexity among them.
v1::Builder ResolveBuilder(v1::Builder builder);

// The spec's `heads`, or the one that its `label` and `task` make. Each has its `column`.
std::vector<v1::HeadSpec> HeadsOf(const v1::JobSpec& spec);
std::vector<std::string> LabelColumns(const v1::JobSpec& spec);

// "generator.pool.builders[1] ('net')", for messages.
std::string PlaceOfBuilder(const v1::JobSpec& spec, int place);
// Those of its pool and of its recipe.
std::vector<const v1::Builder*> BuildersOf(const v1::JobSpec& spec);
bool IsProposedIn(const v1::Builder& builder, int iteration);
// Whether the recipe or the generator has any builder for it.
bool HasBuilderFor(const v1::JobSpec& spec, int iteration);
// How many iterations the spec's `recipe` takes.
int RecipeIterations(const v1::JobSpec& spec);

// Whether the spec's `families` admit that one, or this builder.
bool Allows(const v1::JobSpec& spec, v1::JobSpec::Family family);
bool Allows(const v1::JobSpec& spec, const v1::Builder& builder);
// Whether the portfolio is not `without` that part.
bool Allows(const v1::JobSpec& spec, v1::GeneratorSpec::Portfolio::Part part);
bool HasMonotoneColumns(const v1::JobSpec& spec);
// Whether its generator is one that chooses builders by what the reports say of all earlier ones.
bool HasAdaptiveGenerator(const v1::JobSpec& spec);
// Whether it reads the incumbent's hidden layers.
bool ReadsFrozenLayers(const v1::NetRecipe& net);
// Whether it does that or learns from the incumbent's predictions.
bool NeedsElders(const v1::NetRecipe& net);

// Whether it has a generator, metrics or members in the user's own process.
bool HasUserCode(const v1::JobSpec& spec);
// Whether its evaluator names a metric that only that process can give.
bool SelectsByUserMetric(const v1::JobSpec& spec);

bool UsesTrainingRows(const v1::MixingSpec& mixing, const v1::SelectionSpec& selection);
// Whether its winners can be trained again without its losers.
bool CanReplay(const v1::JobSpec& spec);
bool HasOptimizer(const v1::EnsemblerSpec& ensembler);
bool SolvesExactly(const v1::EnsemblerSpec& ensembler);
bool WeighsLastLayers(const v1::EnsemblerSpec& ensembler);
bool WeighsLastLayers(const v1::JobSpec& spec);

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
