#ifndef ACCRETE_SERVER_PLACEMENT_PLACEMENT_H_
#define ACCRETE_SERVER_PLACEMENT_PLACEMENT_H_

// Scheduling decisions as pure functions.

#include <cstddef>
#include <optional>
#include <span>

namespace accrete {

struct Backlog {
  size_t queued = 0;
  size_t running = 0;
};

// Which job a free slot serves: of those with a queued task, the oldest with the fewest running.
std::optional<size_t> ChooseJob(std::span<const Backlog> jobs);

// How long the next of `queued` tasks may take, if each gets the same and all are to end within
// `seconds` on `slots`. `running` has the share of its own time that each running task has left.
// What a task does not use goes to later ones, so the cheapest should be queued first.
double TimeAllowance(size_t queued, std::span<const double> running, int slots, double seconds);

}  // namespace accrete

#endif  // ACCRETE_SERVER_PLACEMENT_PLACEMENT_H_
