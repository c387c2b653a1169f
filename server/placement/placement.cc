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

double Makespan(std::span<const double> tasks, int slots) {
  std::priority_queue<double, std::vector<double>, std::greater<>> free_at;
  double end = 0;
  for (double finish : tasks) {
    if (std::ssize(free_at) >= slots) {
      finish += free_at.top();
      free_at.pop();
    }
    free_at.push(finish);
    end = std::max(end, finish);
  }
  return end;
}

}  // namespace accrete
