#include "server/placement/placement.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <queue>

namespace accrete {
namespace {

// The lowest is served first.
using Rank = std::array<int64_t, 4>;

// A `holder` has just given up a slot. It gets that back unless its rival has fewer, or both have
// none and the rival is ahead in line, as each change of job makes a worker load another table.
std::vector<Rank> RankJobs(std::span<const Claim> jobs, const Claim* holder = nullptr) {
  std::map<std::string, int64_t> running;
  for (const Claim& job : jobs) running[job.owner] += static_cast<int64_t>(job.running);
  std::vector<Rank> ranks;
  for (const Claim& job : jobs) {
    const int64_t theirs = running[job.owner];
    const auto own = static_cast<int64_t>(job.running);
    const bool owner_holds = holder != nullptr && job.owner == holder->owner && theirs > 0;
    ranks.push_back({theirs, owner_holds ? -1 : job.owner_place_in_line, own,
                     &job == holder && own > 0 ? -1 : job.place_in_line});
  }
  return ranks;
}

std::optional<size_t> FirstQueued(std::span<const Claim> jobs, const std::vector<Rank>& ranks) {
  std::optional<size_t> chosen;
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (jobs[i].queued > 0 && (!chosen || ranks[i] < ranks[*chosen])) chosen = i;
  }
  return chosen;
}

std::optional<size_t> BestServed(std::span<const Claim> jobs, const std::vector<bool>& settled) {
  const std::vector<Rank> ranks = RankJobs(jobs);
  std::optional<size_t> chosen;
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (jobs[i].running > 0 && !settled[i] && (!chosen || ranks[i] > ranks[*chosen])) chosen = i;
  }
  return chosen;
}

}  // namespace

std::optional<size_t> ChooseJob(std::span<const Claim> jobs) {
  return FirstQueued(jobs, RankJobs(jobs));
}

std::vector<size_t> ChooseRecalls(std::vector<Claim> jobs) {
  std::vector<size_t> recalls(jobs.size());
  std::vector<bool> settled(jobs.size());
  while (const std::optional<size_t> holder = BestServed(jobs, settled)) {
    --jobs[*holder].running;
    ++jobs[*holder].queued;
    const size_t heir = *FirstQueued(jobs, RankJobs(jobs, &jobs[*holder]));
    ++jobs[heir].running;
    --jobs[heir].queued;
    settled[heir] = true;
    if (heir != *holder) ++recalls[*holder];
  }
  return recalls;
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
