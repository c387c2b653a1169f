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

// How long tasks of these lengths take on `slots`, if each goes to the first that is free.
double Makespan(std::span<const double> tasks, int slots);

}  // namespace accrete

#endif  // ACCRETE_SERVER_PLACEMENT_PLACEMENT_H_
