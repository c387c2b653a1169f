#include "server/coordinator/deadlines.h"

#include <algorithm>
#include <vector>

#include "server/placement/placement.h"

namespace accrete {

void Deadlines::NoteMixing(double seconds) { mixing_ = std::max(0.8 * mixing_, seconds); }

void Deadlines::NoteIncumbent(const Search& search, int slots) {
  constexpr double kSecondsPerByte = 9e-9;
  constexpr double kRefitMargin = 1.15;
  if (const v1::CandidateReport* incumbent = search.incumbent())
    writing_ = kSecondsPerByte * static_cast<double>(incumbent->cost().bytes());
  // The fewer rows a refit would add, the less of the search it is worth.
  const TableShape& shape = search.shape();
  most_refitting_ = shape.IsRefitted() ? limit_ * std::min(0.6, 2.4 * shape.HeldOutRatio()) : 0;
  std::vector<double> refits;
  for (const PlannedTask& planned : search.PlanRefit()) {
    refits.push_back(kRefitMargin * planned.seconds);
    if (Makespan(refits, slots) > most_refitting_) refits.pop_back();
  }
  refitting_ = Makespan(refits, slots);
}

double Deadlines::End() const { return limit_ - writing_; }

double Deadlines::TrainingCutoff() const { return End() - 1.5 * mixing_ - 0.002 * limit_; }

double Deadlines::TrainingTarget(double now) const {
  const double latest = TrainingCutoff() - std::min(0.05 * limit_, 0.1 + 0.004 * limit_);
  const double with_refit = now + 0.45 * (latest - now - refitting_);
  return std::min(latest, std::max(latest - most_refitting_, with_refit));
}

}  // namespace accrete
