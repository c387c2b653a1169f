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

// How long the first of `queued` may take if all work is to end within `seconds` on `slots`.
// Both lists are estimates of the time still needed, and only their ratios matter: every task is
// stretched or squeezed alike, and each later call corrects for what has really happened.
double TimeAllowance(std::span<const double> queued, std::span<const double> running, int slots,
                     double seconds);

}  // namespace accrete

#endif  // ACCRETE_SERVER_PLACEMENT_PLACEMENT_H_
