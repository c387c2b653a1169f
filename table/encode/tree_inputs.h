#ifndef ACCRETE_TABLE_ENCODE_TREE_INPUTS_H_
#define ACCRETE_TABLE_ENCODE_TREE_INPUTS_H_

#include <cstdint>

#include "table/encode/feature_store.h"

namespace accrete {

struct TreeInputOptions {
  int bins = 0;
  int max_one_hot = 0;
  uint64_t seed = 0;
  // Puts the MonotoneFields first, for trees that keep to their directions. Others never see them.
  bool with_monotone = false;
};

// Numbers become bin numbers, which keeps their order however large or close together they are.
// Categories become indicators and target encodings. Only the labels of `training` are read.
FeatureList FitTreeInputs(FeatureStore& store, Rows training, const TreeInputOptions& options);

// About how many features FitTreeInputs makes of a field.
int TreeFeatureCount(const Field& field, const v1::Head& head, int max_one_hot);

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_TREE_INPUTS_H_
