#ifndef ACCRETE_ENSEMBLE_SEARCH_FEASIBILITY_H_
#define ACCRETE_ENSEMBLE_SEARCH_FEASIBILITY_H_

#include "absl/status/status.h"
#include "accrete/v1/spec.pb.h"
#include "accrete/v1/table.pb.h"

namespace accrete {

// What ResolveSpec cannot check, as it depends on the table or on the search. InvalidArgument, with
// the place in the spec: a column, head, metric or replayed candidate is not there, a net's widths
// do not match, or a builder cannot serve the heads or be judged fairly on this split.
absl::Status CheckFeasible(const v1::JobSpec& spec, const v1::DatasetHeader& header);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_SEARCH_FEASIBILITY_H_
