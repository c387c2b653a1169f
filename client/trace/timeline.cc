#include "client/trace/timeline.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

namespace accrete::trace {
namespace {

constexpr auto kWaiting = v1::Activity::Span::WAITING;
// Three years. A time beyond that is nonsense, and sums of such could overflow.
constexpr double kMostSeconds = 1e8;

bool IsPlausible(double seconds) { return std::abs(seconds) < kMostSeconds; }
int64_t Nanoseconds(double seconds) { return std::llround(seconds * 1e9); }

void Append(const google::protobuf::RepeatedPtrField<v1::Activity::Span>& told,
            std::vector<Span>& spans) {
  for (const v1::Activity::Span& span : told) {
    if (!IsPlausible(span.start()) || !IsPlausible(span.end()) || span.end() < span.start())
      continue;
    spans.push_back({span.kind(), Nanoseconds(span.start()), Nanoseconds(span.end()), span.step(),
                     span.layer()});
  }
}

// Outer spans come before those within them.
std::vector<Span> InOrder(std::vector<Span> spans, int64_t shift) {
  for (Span& span : spans) {
    span.start += shift;
    span.end += shift;
  }
  std::ranges::sort(spans, {},
                    [](const Span& span) { return std::tuple(span.start, -span.end, span.kind); });
  spans.erase(std::unique(spans.begin(), spans.end()), spans.end());
  return spans;
}

// Makes one of a phase that was told in several stretches.
std::vector<Span> JoinPhases(const std::vector<Span>& pieces, int64_t earliest) {
  std::vector<Span> phases;
  for (Span piece : pieces) {
    piece.start = std::max(piece.start, phases.empty() ? earliest : phases.back().end);
    if (piece.end <= piece.start || (piece.kind == kWaiting && !phases.empty())) continue;
    if (!phases.empty() && phases.back().kind == piece.kind && phases.back().end == piece.start) {
      phases.back().end = piece.end;
    } else {
      phases.push_back(piece);
    }
  }
  return phases;
}

bool LiesInAPhase(const Span& detail, const std::vector<Span>& phases) {
  const auto after = std::ranges::upper_bound(phases, detail.start, {}, &Span::start);
  return after != phases.begin() && detail.end <= std::prev(after)->end;
}

// `free_since` is where the slot's attempt before it has ended. Clocks drift and get set, so that
// can seem later than the lease.
Attempt Place(const Attempt& told, int64_t given_at, int64_t free_since) {
  const int64_t shift = std::max(given_at, free_since);
  Attempt placed{told.heading, JoinPhases(InOrder(told.phases, shift), free_since),
                 InOrder(told.details, shift)};
  std::erase_if(placed.details,
                [&](const Span& span) { return !LiesInAPhase(span, placed.phases); });
  return placed;
}

}  // namespace

void Timeline::Add(const v1::Activity& activity) {
  if (!std::isfinite(activity.given_at())) return;
  Attempt& attempt =
      attempts_[{activity.host(), activity.worker(), activity.slot()}][activity.given_at()];
  v1::Activity& heading = attempt.heading;
  heading.set_task(activity.task());
  heading.set_subnetwork(activity.subnetwork());
  heading.set_fold(activity.fold());
  heading.set_is_refit(activity.is_refit());
  if (activity.outcome() != v1::Activity::RUNNING) heading.set_outcome(activity.outcome());
  Append(activity.phases(), attempt.phases);
  details_ += activity.details_size();
  if (details_ <= kMostDetails) Append(activity.details(), attempt.details);
}

std::vector<Lane> Timeline::Lanes() const {
  double origin = HUGE_VAL;
  for (const auto& [slot, attempts] : attempts_) origin = std::min(origin, attempts.begin()->first);
  std::vector<Lane> lanes;
  for (const auto& [slot, attempts] : attempts_) {
    Lane& lane = lanes.emplace_back();
    std::tie(lane.host, lane.worker, lane.slot) = slot;
    int64_t free_since = 0;
    for (const auto& [given_at, told] : attempts) {
      if (!IsPlausible(given_at - origin) || free_since > Nanoseconds(kMostSeconds)) break;
      Attempt attempt = Place(told, Nanoseconds(given_at - origin), free_since);
      if (attempt.phases.empty()) continue;
      free_since = attempt.phases.back().end;
      lane.attempts.push_back(std::move(attempt));
    }
  }
  return lanes;
}

}  // namespace accrete::trace
