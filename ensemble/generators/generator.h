#ifndef ACCRETE_ENSEMBLE_GENERATORS_GENERATOR_H_
#define ACCRETE_ENSEMBLE_GENERATORS_GENERATOR_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "accrete/v1/report.pb.h"
#include "accrete/v1/spec.pb.h"
#include "subnetworks/training/estimates.h"

namespace accrete {

// What only a job with a time limit knows. Without it a search is the same on every run.
struct TimeBudget {
  double seconds_total = 0;
  double seconds_left = 0;
  int slots = 1;
  std::map<std::string, double> seconds_spent;  // By subnetwork, summed over its folds.
};

// All that a generator sees. It is borrowed for the call.
struct SearchHistory {
  // The report of a subnetwork that an earlier iteration proposed.
  const v1::SubnetworkReport& Find(const std::string& name) const;
  // Those of the incumbent's members, oldest first. One that has left it is not among them.
  std::vector<const v1::SubnetworkReport*> MemberReports() const;
  // What all the folds of one member may cost, if they have that much time: any featurizer that it
  // reads, and a share of what that leaves of the bounds.
  Estimate RoomFor(const v1::Builder& builder, double seconds) const;

  const TableShape& shape;
  uint64_t seed = 0;
  std::span<const v1::IterationReport> reports;
  const v1::CandidateReport* incumbent = nullptr;
  std::optional<TimeBudget> budget;
  v1::Cost bounds;  // On all the members together. 0 is no bound.
  // With lookahead there are iterations between the last report and this one, with these builders.
  int iteration = 0;
  std::vector<v1::Builder> unreported;
};

// `best` is null at first, and never one that failed.
void KeepBest(const v1::SubnetworkReport& report, const v1::SubnetworkReport*& best);

struct Proposal {
  struct Entry {
    v1::Builder builder;  // Resolved.
    // It is dropped if its loss on the first folds is above this.
    std::optional<double> give_up_loss;
  };

  std::vector<Entry> entries;  // At least one.
  double time_share = 1;       // The most of a time limit that training them may take.
};

// The builders of the next iteration, from the spec's recipe or else its generator. Equal histories
// give equal proposals. `given` is what a generator of the user's has answered.
Proposal Propose(const v1::JobSpec& spec, const SearchHistory& history,
                 const std::vector<v1::Builder>& given = {});

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_GENERATORS_GENERATOR_H_
