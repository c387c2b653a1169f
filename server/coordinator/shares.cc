#include "server/coordinator/shares.h"

#include <cmath>

namespace accrete {
namespace {

constexpr double kHalfLife = 60;
constexpr double kNegligible = 0.1;

void Fade(std::map<std::string, double>& usages, double seconds) {
  for (auto& [name, usage] : usages) usage *= std::exp2(-seconds / kHalfLife);
  std::erase_if(usages, [](const auto& entry) { return entry.second < kNegligible; });
}

double UsageOf(const std::map<std::string, double>& usages, const std::string& name) {
  const auto found = usages.find(name);
  return found == usages.end() ? 0 : found->second;
}

}  // namespace

void Shares::Account(const std::vector<Ledger::JobPointer>& jobs, double seconds) {
  for (const Ledger::JobPointer& job : jobs) {
    if (job->tasks().leased().empty()) continue;
    const double usage = seconds * static_cast<double>(job->tasks().leased().size());
    by_job_[job->id()] += usage;
    by_owner_[job->owner()] += usage;
  }
  Fade(by_job_, seconds);
  Fade(by_owner_, seconds);
}

std::vector<Claim> Shares::ClaimsOf(const std::vector<Ledger::JobPointer>& jobs) const {
  std::vector<Claim> claims;
  claims.reserve(jobs.size());
  for (const Ledger::JobPointer& job : jobs) {
    claims.push_back({job->owner(), job->tasks().queued().size(), job->tasks().leased().size(),
                      UsageOf(by_job_, job->id()), UsageOf(by_owner_, job->owner())});
  }
  return claims;
}

}  // namespace accrete
