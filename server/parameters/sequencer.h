#ifndef ACCRETE_SERVER_PARAMETERS_SEQUENCER_H_
#define ACCRETE_SERVER_PARAMETERS_SEQUENCER_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "accrete/v1/parameters.pb.h"

namespace accrete {

// Hands the parts of a net's steps to whichever replicas ask. So any number of them can do the
// steps, and the part of one that is lost or stuck goes to another. It reads no clock, and the
// caller serialises all calls.
class Sequencer {
 public:
  // `request` has opened a Shard.
  explicit Sequencer(const v1::OpenRequest& request);

  // Gives a replica its own part again until it says that it is done.
  v1::Turn Claim(const std::string& replica, const v1::ClaimRequest& request, double now);
  // The others have lost their leases.
  void Retain(const std::set<std::string>& replicas);

  bool is_finished() const { return steps_ == total_steps_; }
  int64_t steps() const { return steps_; }

 private:
  struct Member {
    std::string name;
    double heard_at = 0;
  };
  struct Work {
    std::string holder;
    bool is_done = false;
  };
  using Key = std::pair<int64_t, int>;  // A part's step and index.

  Member& Join(const std::string& replica, double now);
  bool IsPresent(const Member& member, double now) const;
  bool IsPresent(const std::string& replica, double now) const;
  void MarkDone(const v1::Part& part, double seconds);
  void Assign(const std::string& replica, double now, v1::Turn& turn);

  int64_t total_steps_;
  int parts_per_step_;
  int staleness_;
  int64_t steps_;                // That have all their parts, without a gap.
  std::map<Key, Work> work_;     // Of later steps.
  std::vector<Member> members_;  // The longest serving first.
  double time_used_ = 0;
  double usual_seconds_ = 2;  // For a part. It starts high, and follows the slower ones.
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_PARAMETERS_SEQUENCER_H_
