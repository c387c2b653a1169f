#include "server/placement/placement.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <vector>

namespace accrete {

std::optional<size_t> ChooseJob(std::span<const Backlog> jobs) {
  std::optional<size_t> chosen;
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (jobs[i].queued > 0 && (!chosen || jobs[i].running < jobs[*chosen].running)) chosen = i;
  }
  return chosen;
}

double TimeAllowance(size_t queued, std::span<const double> running, int slots, double seconds) {
  // Deals the tasks out, counting time in tasks.
  std::priority_queue<double, std::vector<double>, std::greater<>> free_at(running.begin(),
                                                                           running.end());
  do {
    free_at.push(0);
  } while (std::ssize(free_at) < slots);
  double end = 1;
  for (size_t task = 0; task < queued; ++task) {
    end = free_at.top() + 1;
    free_at.pop();
    free_at.push(end);
  }
  return std::max(seconds, 0.0) / end;
}

}  // namespace accrete
