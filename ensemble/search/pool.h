#ifndef ACCRETE_ENSEMBLE_SEARCH_POOL_H_
#define ACCRETE_ENSEMBLE_SEARCH_POOL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "accrete/v1/task.pb.h"

namespace accrete {

// A builder of some iteration, and what has come of its folds. Nothing here depends on the order in
// which their results arrive.
struct Subnetwork {
  const std::string& name() const { return report.name(); }

  // Whether its first folds are in, and so far behind that the others are not wanted.
  bool IsDropped() const;
  // Folds after one that has failed are not, as it will never be mixed.
  size_t CountWantedFolds() const;
  // Whether each of those has a result or a failure.
  bool HasWantedFolds() const;
  int CountTrainedFolds() const;
  // Whether its iteration is the next to be committed.
  bool IsDue() const { return is_new && iterations_ahead == 0; }
  // Completes the report but for its scores, once no more folds will come.
  void SummarizeFolds();

  v1::SubnetworkReport report;
  uint64_t seed = 0;
  std::optional<double> give_up_loss;  // See Proposal.
  std::vector<std::optional<v1::TrainResult>> folds;
  std::vector<std::string> failures;  // By fold.
  std::optional<v1::TrainResult> refit;
  std::optional<v1::Elders> elders;  // Those of its first fold, if a refit may need them.
  bool is_new = true;                // Its iteration is not committed.
  int iterations_ahead = 0;          // So many must be committed before its own.
};

// The name of a subnetwork or a candidate of that iteration.
std::string Prefixed(size_t iteration, const std::string& name);

// How many of a subnetwork's folds are its first ones.
int FirstFoldCount(int folds);

// The subnetworks that a job has trained and kept, oldest first.
class Pool {
 public:
  std::vector<Subnetwork>& all() { return subnetworks_; }
  const std::vector<Subnetwork>& all() const { return subnetworks_; }

  // Null if there is none of that name.
  Subnetwork* Find(const std::string& name);
  const Subnetwork* Find(const std::string& name) const;

  // Keeps the new ones, the incumbent's members, and the `reserves` of least loss among the rest.
  void Evict(const v1::CandidateReport* incumbent, int reserves);

 private:
  std::vector<Subnetwork> subnetworks_;
};

// Null if there is no candidate, or no such member.
const v1::CandidateReport::Member* FindMember(const v1::CandidateReport* candidate,
                                              const std::string& name);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_SEARCH_POOL_H_
