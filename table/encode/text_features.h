#ifndef ACCRETE_TABLE_ENCODE_TEXT_FEATURES_H_
#define ACCRETE_TABLE_ENCODE_TEXT_FEATURES_H_

#include "table/encode/cross_fit.h"
#include "table/encode/feature_list.h"

namespace accrete {

// What nets and trees see of a field of tokens: the scores of a linear model of the label
// on the commonest tokens, and an indicator for each of the few words that tell most.
FeatureList FitTextFeatures(const CrossFitting& fitting, size_t field);

// At most how many values those give.
int TextFeatureCount(const v1::Head& head);
// About the most bytes that they add to a fold's model.
double TextFeatureBytes(const v1::Head& head);

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_TEXT_FEATURES_H_
