#ifndef ACCRETE_TABLE_ENCODE_TEXT_FEATURES_H_
#define ACCRETE_TABLE_ENCODE_TEXT_FEATURES_H_

#include "table/encode/cross_fit.h"

namespace accrete {

// Appends what nets and trees see of a field of tokens: the scores of a linear model of the label
// on the commonest tokens, and an indicator for each of the few words that tell most.
CrossFitted AddTextFeatures(const CrossFitting& fitting, size_t field, v1::Encoder& encoder);

// At most how many values that appends.
int TextFeatureCount(const v1::Head& head);

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_TEXT_FEATURES_H_
