#ifndef ACCRETE_ENSEMBLE_SEARCH_SELECTION_H_
#define ACCRETE_ENSEMBLE_SEARCH_SELECTION_H_

#include <span>
#include <string>

#include "accrete/v1/report.pb.h"
#include "accrete/v1/spec.pb.h"

namespace accrete {

// The name of the metric that picks the winner. Empty if none does.
std::string SelectingMetric(const v1::JobSpec& spec);

// What the spec selects by, turned so that lower is better.
double RankOf(const v1::CandidateReport& candidate, const v1::JobSpec& spec);

// Includes the best candidate, or the earliest of equals, which is the incumbent if there is one.
// One that must be left wins only if no other can. The losers' weights and biases are dropped.
//
// Under a job's metric, all within a quarter of a standard error of the best so far count as equal
// to it, and the lowest objective wins among them. Otherwise an early stroke of luck would stand
// for good.
enum class Incumbent { kNone, kMayStay, kMustBeLeft };
void MarkWinner(const v1::JobSpec& spec, Incumbent incumbent,
                std::span<const v1::IterationReport> earlier, v1::IterationReport& report);

// Leaves one number for each member, and no decision.
void DropWeights(v1::CandidateReport& candidate);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_SEARCH_SELECTION_H_
