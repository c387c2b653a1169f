#ifndef ACCRETE_TABLE_ENCODE_NUMBER_FEATURES_H_
#define ACCRETE_TABLE_ENCODE_NUMBER_FEATURES_H_

// How a field of numbers becomes a feature. None of this reads a label.

#include <vector>

#include "accrete/v1/table.pb.h"
#include "table/table.h"

namespace accrete {

// The cells of `rows` that are not gaps, in ascending order; or a sample of them, if they are more
// than quantiles need.
std::vector<double> SortedNumbers(std::span<const double> cells, Rows rows);

// These two take finite numbers, at least one.
v1::Feature::Scaled FitScale(std::span<const double> sorted);
v1::Feature::Ranked FitRanks(std::span<const double> sorted);

v1::Feature::Binned FitBins(std::span<const double> sorted, int bins);

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_NUMBER_FEATURES_H_
