#ifndef ACCRETE_ENSEMBLE_GENERATORS_LANES_H_
#define ACCRETE_ENSEMBLE_GENERATORS_LANES_H_

#include "ensemble/generators/generator.h"

namespace accrete {

// Whether the default generator has both CNNs and the portfolio search this table, as it has images
// or sequences beside other columns.
bool HasTwoLanes(const v1::JobSpec& spec, const TableShape& shape);

// The portfolio sees only the other columns, and each of the two only its own reports. Both open
// the search. After that they share a time limit by the weight that their members have earned.
Proposal ProposeInLanes(const v1::JobSpec& spec, const SearchHistory& history);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_GENERATORS_LANES_H_
