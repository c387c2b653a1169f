#ifndef ACCRETE_TABLE_ENCODE_CATEGORY_FEATURES_H_
#define ACCRETE_TABLE_ENCODE_CATEGORY_FEATURES_H_

#include "table/encode/cross_fit.h"
#include "table/encode/feature_list.h"

namespace accrete {

// A flag for each of the field's first `count` categories.
FeatureList Indicators(size_t field, int count);

// Target encodings: for each of `quantities`, which are those of the fitting's rows, how far its
// mean in a row's category is from the overall one.
FeatureList FitCategoryMeans(const CrossFitting& fitting, const Matrix<float>& quantities,
                             size_t field, int categories);
// The same for each pair of categories of two fields.
FeatureList FitCrossMeans(const CrossFitting& fitting, const Matrix<float>& quantities,
                          size_t field, size_t other_field);

// A category's mean is pulled towards the overall one as if by this many rows.
inline constexpr double kPriorRows = 10;

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_CATEGORY_FEATURES_H_
