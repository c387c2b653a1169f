// How a search records its winners, and follows such a record.

#include <algorithm>
#include <set>

#include "ensemble/model/model_file.h"
#include "ensemble/search/search.h"

namespace accrete {

std::vector<Candidate> Search::ListAllCandidates(int iterations_ahead) const {
  Lineup lineup;
  for (const Subnetwork& subnetwork : pool_.all()) {
    if (subnetwork.is_new && subnetwork.iterations_ahead == iterations_ahead)
      lineup.newcomers.push_back({subnetwork.name(), subnetwork.report.builder().name()});
  }
  return ListCandidates(spec_, lineup);
}

std::optional<Group> Search::ReplayedGroup(int iterations_ahead) const {
  const int iteration = static_cast<int>(reports_.size()) + iterations_ahead;
  if (iteration >= spec_.replay_size()) return std::nullopt;
  const int place = spec_.replay(iteration) - (iteration > 0 ? 1 : 0);
  const std::vector<Candidate> candidates = ListAllCandidates(iterations_ahead);
  return place >= 0 && place < std::ssize(candidates) ? candidates[place].group : Group();
}

void Search::SkipWhatTheReplayLeavesOut(int iterations_ahead) {
  const std::optional<Group> winner = ReplayedGroup(iterations_ahead);
  for (Subnetwork& subnetwork : pool_.all()) {
    if (!winner || !subnetwork.is_new || subnetwork.iterations_ahead != iterations_ahead ||
        std::ranges::count(winner->members, subnetwork.name()) > 0) {
      continue;
    }
    subnetwork.report.set_skipped(true);
    subnetwork.failures.front() = "the replay does not need it";
  }
}

int Search::ReplayIndexOf(const v1::CandidateReport* winner) const {
  if (winner == nullptr) return 0;
  for (int index = reports_.empty() ? 0 : 1; const Candidate& candidate : ListAllCandidates(0)) {
    if (winner->name() == Prefixed(reports_.size(), candidate.group.name)) return index;
    ++index;
  }
  return 0;
}

}  // namespace accrete
