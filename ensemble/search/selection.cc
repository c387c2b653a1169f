#include "ensemble/search/selection.h"

#include <cmath>

namespace accrete {

double RankOf(const v1::CandidateReport& candidate, const v1::JobSpec& spec) {
  if (!candidate.has_score()) return candidate.objective();
  if (!std::isfinite(candidate.score())) return HUGE_VAL;
  const bool maximizes =
      spec.selection().evaluator().goal() == v1::SelectionSpec::Evaluator::MAXIMIZE;
  return maximizes ? -candidate.score() : candidate.score();
}

void MarkWinner(const v1::JobSpec& spec, Incumbent incumbent, v1::IterationReport& report) {
  v1::CandidateReport* winner = nullptr;
  for (int i = incumbent == Incumbent::kMustBeLeft ? 1 : 0; i < report.candidates_size(); ++i) {
    v1::CandidateReport& candidate = *report.mutable_candidates(i);
    if (candidate.failure().empty() &&
        (winner == nullptr || RankOf(candidate, spec) < RankOf(*winner, spec))) {
      winner = &candidate;
    }
  }
  if (winner == nullptr && incumbent != Incumbent::kNone) winner = report.mutable_candidates(0);
  for (v1::CandidateReport& candidate : *report.mutable_candidates()) {
    candidate.set_included(&candidate == winner);
    if (&candidate != winner) DropWeights(candidate);
  }
}

void DropWeights(v1::CandidateReport& candidate) {
  candidate.clear_biases();
  candidate.clear_without_part();
  for (v1::CandidateReport::Member& member : *candidate.mutable_members()) member.clear_weights();
}

}  // namespace accrete
