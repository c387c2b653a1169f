#ifndef ACCRETE_SUBNETWORKS_TRAINING_NET_OUTLINE_H_
#define ACCRETE_SUBNETWORKS_TRAINING_NET_OUTLINE_H_

// A net as far as a schema can tell it, for checks and estimates that read no rows.

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"
#include "subnetworks/net/graph_measure.h"
#include "table/encode/net_inputs.h"

namespace accrete {

// How a recipe has its columns encoded.
NetInputOptions InputOptionsOf(const v1::NetRecipe& recipe);

// Frozen layers and the featurizer's own are left out.
// InvalidArgument: the recipe does not suit the columns or the heads, or the net is too large.
absl::StatusOr<NetSize> OutlineNet(const v1::NetRecipe& recipe, const v1::Schema& schema,
                                   const v1::Head& head,
                                   const v1::FeaturizerOutline& featurizer = {});

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_NET_OUTLINE_H_
