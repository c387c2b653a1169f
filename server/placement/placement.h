#ifndef ACCRETE_SERVER_PLACEMENT_PLACEMENT_H_
#define ACCRETE_SERVER_PLACEMENT_PLACEMENT_H_

// Scheduling decisions as pure functions.

#include <cstddef>
#include <cstdint>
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
};

// Which job a free slot serves. Of the users with a queued task it is the one with the fewest
// running, and then the first in line. The same rule picks among their jobs, and then the order.
std::optional<size_t> ChooseJob(std::span<const Claim> jobs);

// When no slot is free, how many tasks each job should hand back for the shares to be fair. Where
// there are too few slots to go round, jobs take turns.
std::vector<size_t> ChooseRecalls(std::vector<Claim> jobs);

// How long tasks of these lengths take on `slots`, if each goes to the first that is free.
double Makespan(std::span<const double> tasks, int slots);

}  // namespace accrete

#endif  // ACCRETE_SERVER_PLACEMENT_PLACEMENT_H_
