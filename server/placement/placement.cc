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

// Each change of job makes a worker load another table, so the job at hand wins ties.
std::vector<Rank> RankJobs(std::span<const Claim> jobs) {
  struct Owner {
    int64_t running = 0;
    bool is_at_hand = false;
  };
  std::map<std::string, Owner> owners;
  for (const Claim& job : jobs) {
    owners[job.owner].running += static_cast<int64_t>(job.running);
    owners[job.owner].is_at_hand |= job.is_at_hand && job.queued > 0;
  }
  std::vector<Rank> ranks;
  for (const Claim& job : jobs) {
    const Owner& owner = owners[job.owner];
    ranks.push_back({owner.running,
                     owner.is_at_hand && owner.running > 0 ? -1 : job.owner_place_in_line,
                     static_cast<int64_t>(job.running),
                     job.is_at_hand && job.running > 0 ? -1 : job.place_in_line});
  }
  return ranks;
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
  const std::vector<Rank> ranks = RankJobs(jobs);
  std::optional<size_t> chosen;
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (jobs[i].queued > 0 && (!chosen || ranks[i] < ranks[*chosen])) chosen = i;
  }
  return chosen;
}

std::vector<size_t> ChooseRecalls(std::vector<Claim> jobs) {
  std::vector<size_t> recalls(jobs.size());
  std::vector<bool> settled(jobs.size());
  while (const std::optional<size_t> holder = BestServed(jobs, settled)) {
    --jobs[*holder].running;
    ++jobs[*holder].queued;
    jobs[*holder].is_at_hand = true;
    const size_t heir = *ChooseJob(jobs);
    jobs[*holder].is_at_hand = false;
    ++jobs[heir].running;
    --jobs[heir].queued;
    settled[heir] = true;
    if (heir != *holder) ++recalls[*holder];
  }
  return recalls;
}

size_t FirstShare(size_t whole, size_t claimants) {
  return claimants == 0 ? whole : (whole + claimants - 1) / claimants;
}

std::vector<std::string> ChooseServers(const std::map<std::string, int>& nets_held, size_t nets,
                                       size_t most) {
  std::vector<std::string> servers;
  size_t idle = 0;
  for (const auto& [id, held] : nets_held) {
    servers.push_back(id);
    idle += held == 0 ? 1 : 0;
  }
  std::ranges::stable_sort(servers, {}, [&](const std::string& id) { return nets_held.at(id); });
  servers.resize(std::min({std::max<size_t>(FirstShare(idle, nets), 1), most, servers.size()}));
  return servers;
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
