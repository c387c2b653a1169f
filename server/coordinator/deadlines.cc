#include "server/coordinator/deadlines.h"

#include <algorithm>
#include <vector>

#include "server/placement/placement.h"

namespace accrete {
namespace {

// To pack, send, check and sync a model file.
constexpr double kSecondsPerByte = 9e-9;
// Over what these took, or are expected to take.
constexpr double kMixingMargin = 1.5;
constexpr double kRefitMargin = 1.15;
// The most of the limit that refits get, for each held-out row per training row and at all. The
// fewer rows a refit would add, the less of the search it is worth.
constexpr double kRefitSharePerRatio = 2.5;
constexpr double kMostRefitShare = 0.62;
// The share of the free time that an iteration can take, and still leave enough to refit it.
constexpr double kShareBeforeRefit = 0.4;

}  // namespace

Deadlines::Deadlines(double limit, const Search& search, double mixing_seconds, int slots)
    : limit_(limit), mixing_(mixing_seconds), reviewing_(search.ReviewSeconds()) {
  if (const v1::CandidateReport* incumbent = search.incumbent())
    writing_ = kSecondsPerByte * static_cast<double>(incumbent->cost().bytes());
  if (!search.shape().IsRefitted()) return;
  most_refitting_ =
      limit_ * std::min(kMostRefitShare, kRefitSharePerRatio * search.shape().HeldOutRatio());
  std::vector<double> refits;
  for (const PlannedTask& planned : search.PlanRefit()) {
    refits.push_back(kRefitMargin * planned.seconds);
    if (Makespan(refits, slots) > most_refitting_) refits.pop_back();
  }
  refitting_ = Makespan(refits, slots);
}

double Deadlines::End() const { return limit_ - writing_; }

double Deadlines::TrainingCutoff() const {
  return End() - reviewing_ - kMixingMargin * mixing_ - 0.002 * limit_;
}

double Deadlines::TrainingTarget(double now) const {
  const double last_steps = std::min(0.05 * limit_, 0.1 + 0.004 * limit_);
  const double latest = TrainingCutoff() - last_steps;
  const double with_refit = now + kShareBeforeRefit * (latest - now - refitting_);
  return std::min(latest, std::max(latest - most_refitting_, with_refit));
}

}  // namespace accrete
