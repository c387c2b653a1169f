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

double TimeAllowance(std::span<const double> queued, std::span<const double> running, int slots,
                     double seconds) {
  std::priority_queue<double, std::vector<double>, std::greater<>> free_at(running.begin(),
                                                                           running.end());
  do {
    free_at.push(0);
  } while (std::ssize(free_at) < slots);
  double end = 0;
  for (const double task : queued) {
    const double done = free_at.top() + task;
    free_at.pop();
    free_at.push(done);
    end = std::max(end, done);
  }
  return std::max(seconds, 0.0) * queued.front() / end;
}

}  // namespace accrete
