#ifndef ACCRETE_TABLE_ENCODE_DERIVED_FEATURES_H_
#define ACCRETE_TABLE_ENCODE_DERIVED_FEATURES_H_

// Features of two or three columns. There are far too many to keep, so candidates are drawn from
// the fields that a quick model found important, and those that best explain its errors are kept.

#include <vector>

#include "base/random.h"
#include "table/encode/cross_fit.h"
#include "table/encode/feature_list.h"

namespace accrete {

// What a quick model made of some training rows.
struct Pilot {
  std::vector<Row> rows;
  Matrix<float> errors;             // For each of them, the loss's gradient by each logit.
  std::vector<double> importances;  // By field, none negative.
};

// Up to `count` sums, differences, products and ratios; with `ranks`, as ranks among the pilot's
// rows.
FeatureList DeriveArithmetic(const Dataset& dataset, const Pilot& pilot, int count, bool ranks,
                             Random& random);

// The target encodings of up to `count` pairs of categorical fields.
FeatureList DeriveCrosses(const CrossFitting& fitting, const Pilot& pilot, int count,
                          Random& random);

// How many features each of those pairs gives.
int CrossFeatureCount(const v1::Head& head);

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_DERIVED_FEATURES_H_
