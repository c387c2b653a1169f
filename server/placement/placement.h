#ifndef ACCRETE_SERVER_PLACEMENT_PLACEMENT_H_
#define ACCRETE_SERVER_PLACEMENT_PLACEMENT_H_

// Scheduling decisions as pure functions.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace accrete {

// A job's claim on the slots. Users stand in one line and jobs in another. A newcomer joins at 0,
// the front, and whoever has had a turn goes to the back.
struct Claim {
  std::string owner;
  size_t queued = 0;
  size_t running = 0;
  int64_t place_in_line = 0;
  int64_t owner_place_in_line = 0;
  bool is_at_hand = false;  // The free slot's worker holds the job's table.
};

// Which job a free slot serves. Of the users with a queued task it is the one with the fewest
// running, and then the first in line. The same rule picks among their jobs, and then the order.
// A job that is at hand goes ahead in line, unless the tie is between those that have no slot.
std::optional<size_t> ChooseJob(std::span<const Claim> jobs);

// When no slot is free, how many tasks each job should hand back for the shares to be fair. Where
// there are too few slots to go round, jobs take turns.
std::vector<size_t> ChooseRecalls(std::vector<Claim> jobs);

// The first of near-equal shares, the larger ones first.
size_t FirstShare(size_t whole, size_t claimants);

// The servers for the first of some nets that are about to start, given how many nets each server
// holds. They share the idle ones out. With none idle, a net gets the least busy.
std::vector<std::string> ChooseServers(const std::map<std::string, int>& nets_held, size_t nets,
                                       size_t most);

// How long tasks of these lengths take on `slots`, if each goes to the first that is free.
double Makespan(std::span<const double> tasks, int slots);

}  // namespace accrete

#endif  // ACCRETE_SERVER_PLACEMENT_PLACEMENT_H_
