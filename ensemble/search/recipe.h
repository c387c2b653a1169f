#ifndef ACCRETE_ENSEMBLE_SEARCH_RECIPE_H_
#define ACCRETE_ENSEMBLE_SEARCH_RECIPE_H_

#include "accrete/v1/model.pb.h"

namespace accrete {

// The spec that trains a model's members again, on other rows: its own, with those as the `recipe`,
// its task and its folds spelled out, and no limit. What is `given` overrides that, option by
// option and column by column, and takes out the members that it rules out. It is not resolved.
v1::JobSpec SpecLike(const v1::Manifest& manifest, const v1::JobSpec& given, bool keeps_split);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_SEARCH_RECIPE_H_
