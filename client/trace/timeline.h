#ifndef ACCRETE_CLIENT_TRACE_TIMELINE_H_
#define ACCRETE_CLIENT_TRACE_TIMELINE_H_

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "accrete/v1/activity.pb.h"

namespace accrete::trace {

// Times are nanoseconds since the job's first known lease, so spans that touch do so exactly.
struct Span {
  v1::Activity::Span::Kind kind = v1::Activity::Span::WAITING;
  int64_t start = 0;
  int64_t end = 0;
  int64_t step = 0;
  std::string layer;

  bool operator==(const Span&) const = default;
};

struct Attempt {
  v1::Activity heading;       // Without its spans and checks.
  std::vector<Span> phases;   // In order, and never overlapping. Only the first can be a wait.
  std::vector<Span> details;  // Each lies within a phase, and comes before those within it.
};

// What one slot did for a job, in order.
struct Lane {
  std::string host;
  std::string worker;
  int slot = 0;
  std::vector<Attempt> attempts;
};

// Pieces a job's activity together. Stretches may come late, twice or never.
class Timeline {
 public:
  // Viewers cannot open traces of any size, so the later details of a long job are left out.
  static constexpr size_t kMostDetails = 500'000;

  void Add(const v1::Activity& activity);

  // By host, worker and slot.
  std::vector<Lane> Lanes() const;

 private:
  using SlotKey = std::tuple<std::string, std::string, int>;

  // By when each was given, and with times from then.
  std::map<SlotKey, std::map<double, Attempt>> attempts_;
  size_t details_ = 0;
};

}  // namespace accrete::trace

#endif  // ACCRETE_CLIENT_TRACE_TIMELINE_H_
