#include "ensemble/search/selection.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "ensemble/model/model_file.h"
#include "proto/spec/metric.h"

namespace accrete {

namespace {

bool SelectsByMetric(const v1::JobSpec& spec) {
  return spec.has_metric() && spec.selection().kind_case() == v1::SelectionSpec::KIND_NOT_SET;
}

v1::CandidateReport* FindBest(const std::vector<v1::CandidateReport*>& candidates,
                              const v1::JobSpec& spec,
                              std::span<const v1::IterationReport> earlier) {
  const auto rank = [&](const v1::CandidateReport* candidate) { return RankOf(*candidate, spec); };
  v1::CandidateReport* best = std::ranges::min(candidates, {}, rank);
  if (!SelectsByMetric(spec) || !best->has_score() || best->evaluation().scores().empty())
    return best;
  // A run of ties must not add up to a loss.
  double record = rank(best);
  for (const v1::IterationReport& report : earlier) {
    if (const v1::CandidateReport* winner = Winner(report)) record = std::min(record, rank(winner));
  }
  const double bound =
      std::max(record + best->evaluation().scores(0).standard_error() / 4, rank(best));
  return std::ranges::min(candidates, {}, [&](const v1::CandidateReport* candidate) {
    return std::pair(rank(candidate) > bound, candidate->objective());
  });
}

}  // namespace

std::string SelectingMetric(const v1::JobSpec& spec) {
  if (SelectsByMetric(spec)) return NameOf(spec.metric().name());
  return spec.selection().has_evaluator() ? spec.selection().evaluator().metric() : "";
}

double RankOf(const v1::CandidateReport& candidate, const v1::JobSpec& spec) {
  if (!candidate.has_score()) return candidate.objective();
  if (!std::isfinite(candidate.score())) return HUGE_VAL;
  const bool maximizes = SelectsByMetric(spec) ? HigherIsBetter(NameOf(spec.metric().name()))
                                               : spec.selection().evaluator().goal() ==
                                                     v1::SelectionSpec::Evaluator::MAXIMIZE;
  return maximizes ? -candidate.score() : candidate.score();
}

void MarkWinner(const v1::JobSpec& spec, Incumbent incumbent,
                std::span<const v1::IterationReport> earlier, v1::IterationReport& report) {
  std::vector<v1::CandidateReport*> eligible;
  for (int i = incumbent == Incumbent::kMustBeLeft ? 1 : 0; i < report.candidates_size(); ++i) {
    if (report.candidates(i).failure().empty()) eligible.push_back(report.mutable_candidates(i));
  }
  v1::CandidateReport* winner = eligible.empty() ? nullptr : FindBest(eligible, spec, earlier);
  if (winner == nullptr && incumbent != Incumbent::kNone) winner = report.mutable_candidates(0);
  for (v1::CandidateReport& candidate : *report.mutable_candidates()) {
    candidate.set_included(&candidate == winner);
    if (&candidate != winner) DropWeights(candidate);
  }
}

void DropWeights(v1::CandidateReport& candidate) {
  candidate.clear_biases();
  candidate.clear_without_part();
  candidate.clear_decision();
  for (v1::CandidateReport::Member& member : *candidate.mutable_members()) member.clear_weights();
}

}  // namespace accrete
