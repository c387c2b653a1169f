#ifndef ACCRETE_ENSEMBLE_REPORT_GROWTH_H_
#define ACCRETE_ENSEMBLE_REPORT_GROWTH_H_

// A search's reports, cut down to what both pages show. web/types.d.ts has the types.

#include <nlohmann/json_fwd.hpp>

#include "accrete/v1/report.pb.h"

namespace accrete {

// The first metric, or the joint loss of several heads. Null if nothing was scored.
nlohmann::json HeadlineJson(const v1::Evaluation& evaluation);
nlohmann::json IterationJson(const v1::IterationReport& iteration);
// Its members are named, and the iterations have the rest of them.
nlohmann::json EnsembleJson(const v1::CandidateReport& winner);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_REPORT_GROWTH_H_
