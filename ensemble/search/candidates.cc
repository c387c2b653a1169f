#include "ensemble/search/candidates.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/spec/options.h"

namespace accrete {

std::vector<Group> FormGroups(v1::JobSpec::Strategy strategy, const Lineup& lineup) {
  std::vector<Group> groups;
  switch (strategy) {
    case v1::JobSpec::SOLO:
      for (const auto& [name, builder] : lineup.newcomers)
        groups.push_back({builder + "_solo", {name}});
      break;
    case v1::JobSpec::GROW:
      for (const auto& [name, builder] : lineup.newcomers) {
        groups.push_back({builder + "_grow", lineup.incumbent});
        groups.back().members.push_back(name);
      }
      break;
    case v1::JobSpec::ALL:
      groups.push_back({"all", lineup.incumbent});
      for (const auto& [name, builder] : lineup.newcomers) groups.back().members.push_back(name);
      break;
    case v1::JobSpec::POOL:
      groups.push_back({.name = "pool", .members = lineup.pool, .prune = true});
      break;
  }
  return groups;
}

std::vector<Candidate> ListCandidates(const v1::JobSpec& spec, const Lineup& lineup) {
  std::vector<Candidate> candidates;
  std::map<std::string, int> seen;
  std::vector<int> strategies(spec.strategies().begin(), spec.strategies().end());
  if (lineup.is_recipe)
    strategies = {std::ranges::count(strategies, spec.POOL) > 0 ? spec.POOL : spec.ALL};
  for (const v1::EnsemblerSpec& ensembler : spec.ensemblers()) {
    std::string kind = ChosenKind(ensembler);
    if (const int count = ++seen[kind]; count > 1) absl::StrAppend(&kind, "_", count);
    for (const int strategy : strategies) {
      for (Group& group : FormGroups(static_cast<v1::JobSpec::Strategy>(strategy), lineup)) {
        absl::StrAppend(&group.name, "_", kind);
        candidates.push_back({std::move(group), &ensembler});
      }
    }
  }
  return candidates;
}

}  // namespace accrete
