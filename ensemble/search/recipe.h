#ifndef ACCRETE_ENSEMBLE_SEARCH_RECIPE_H_
#define ACCRETE_ENSEMBLE_SEARCH_RECIPE_H_

#include "accrete/v1/model.pb.h"

namespace accrete {

// The spec that trains a model's members again, on other rows: its own, with those as the `recipe`,
// its split and its classes spelled out, and no limit.
v1::JobSpec SpecLike(const v1::Manifest& manifest);

// Leaves in the recipe only what the spec's families allow, in iterations without a gap.
void TrimRecipe(v1::JobSpec& spec);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_SEARCH_RECIPE_H_
