#include "server/coordinator/fair_shares.h"

#include <utility>

namespace accrete {
namespace {

constexpr double kSlotSecondsPerTurn = 10;

}  // namespace

void FairShares::Account(const std::vector<Ledger::JobPointer>& jobs, double seconds) {
  std::map<std::string, Standing> unfinished;
  for (const Ledger::JobPointer& job : jobs) {
    const double used = seconds * static_cast<double>(job->tasks().leased().size());
    Charge(unfinished[job->id()] = by_job_[job->id()], used);
    Charge(by_owner_[job->owner()], used);
  }
  by_job_ = std::move(unfinished);
}

std::vector<Claim> FairShares::ClaimsOf(const std::vector<Ledger::JobPointer>& jobs) const {
  const auto place = [](const std::map<std::string, Standing>& line, const std::string& name) {
    const auto found = line.find(name);
    return found == line.end() ? 0 : found->second.place_in_line;
  };
  std::vector<Claim> claims;
  claims.reserve(jobs.size());
  for (const Ledger::JobPointer& job : jobs) {
    claims.push_back({job->owner(), job->tasks().queued().size(), job->tasks().leased().size(),
                      place(by_job_, job->id()), place(by_owner_, job->owner())});
  }
  return claims;
}

void FairShares::Charge(Standing& standing, double slot_seconds) {
  standing.used += slot_seconds;
  if (standing.used >= kSlotSecondsPerTurn) standing = {.place_in_line = ++last_place_};
}

}  // namespace accrete
