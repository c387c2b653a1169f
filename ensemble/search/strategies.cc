#include "ensemble/search/strategies.h"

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

}  // namespace accrete
