#ifndef ACCRETE_ENSEMBLE_SEARCH_CANDIDATES_H_
#define ACCRETE_ENSEMBLE_SEARCH_CANDIDATES_H_

#include <string>
#include <vector>

#include "accrete/v1/spec.pb.h"

namespace accrete {

// The subnetworks that an iteration can choose from, by name, oldest first.
struct Lineup {
  struct Newcomer {
    std::string name;
    std::string builder;
  };
  std::vector<std::string> incumbent;
  std::vector<Newcomer> newcomers;
  std::vector<std::string> pool;  // All that the job has kept, the newcomers too.
  bool is_recipe = false;         // The newcomers are the spec's `recipe`, and go together.
};

// The members of one candidate ensemble.
struct Group {
  std::string name;
  std::vector<std::string> members;
  bool prune = false;  // Members that get no weight leave.
};

std::vector<Group> FormGroups(v1::JobSpec::Strategy strategy, const Lineup& lineup);

struct Candidate {
  Group group;  // Its name has the ensembler's in it.
  const v1::EnsemblerSpec* ensembler = nullptr;
};

// All but the incumbent, in AdaNet's order: by ensembler, then strategy, then builder. They borrow
// the spec.
std::vector<Candidate> ListCandidates(const v1::JobSpec& spec, const Lineup& lineup);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_SEARCH_CANDIDATES_H_
