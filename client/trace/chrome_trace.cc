#include "client/trace/chrome_trace.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace accrete::trace {
namespace {

using Json = nlohmann::ordered_json;
using Kinds = v1::Activity::Span;

struct Track {
  int process = 0;
  int thread = 0;
};

// Writes each event as it comes, since a tree of them all would take ten times the memory.
class EventList {
 public:
  void AddName(Track track, const char* what, const std::string& name) {
    Add(track, {{"ph", "M"}, {"name", what}, {"args", {{"name", name}}}});
  }

  void AddSpan(Track track, const char* category, const std::string& name, const Span& span,
               const Json& arguments = {}) {
    Json event = {{"ph", "X"},
                  {"cat", category},
                  {"name", name},
                  {"ts", static_cast<double>(span.start) / 1e3},
                  {"dur", static_cast<double>(span.end - span.start) / 1e3}};
    if (!arguments.empty()) event["args"] = arguments;
    Add(track, std::move(event));
  }

  std::string Finish() const { return absl::StrCat("{\"traceEvents\":[", text_, "\n]}\n"); }

 private:
  void Add(Track track, Json event) {
    event["pid"] = track.process;
    event["tid"] = track.thread;
    absl::StrAppend(&text_, text_.empty() ? "\n" : ",\n",
                    event.dump(-1, ' ', false, Json::error_handler_t::replace));
  }

  std::string text_;
};

std::string NameOf(const Span& span) {
  if (span.kind == Kinds::SET_UP) return "set-up";
  if (span.kind == Kinds::STEP) return absl::StrCat("step ", span.step);
  const std::string kind = absl::AsciiStrToLower(Kinds::Kind_Name(span.kind));
  return span.layer.empty() ? kind : absl::StrCat(span.layer, " ", kind);
}

const char* CategoryOf(const Span& detail) {
  if (detail.kind == Kinds::SET_UP) return "set-up";
  return detail.layer.empty() ? "step" : "layer";
}

std::string NameOf(const Attempt& attempt) {
  const v1::Activity& heading = attempt.heading;
  if (!heading.subnetwork().empty()) {
    return absl::StrCat(heading.subnetwork(), ", ",
                        heading.is_refit() ? "refit" : absl::StrCat("fold ", heading.fold()));
  }
  for (const Span& phase : attempt.phases) {
    if (phase.kind == Kinds::REVIEWING) return "review";
  }
  return "mix";
}

void AddAttempt(Track track, const Attempt& attempt, EventList& events) {
  std::span<const Span> phases = attempt.phases;
  if (phases.front().kind == Kinds::WAITING) {
    events.AddSpan(track, "phase", NameOf(phases.front()), phases.front());
    phases = phases.subspan(1);
  }
  if (phases.empty()) return;
  const v1::Activity& heading = attempt.heading;
  events.AddSpan(
      track, "task", NameOf(attempt), {.start = phases.front().start, .end = phases.back().end},
      {{"task", heading.task()},
       {"outcome", absl::AsciiStrToLower(v1::Activity::Outcome_Name(heading.outcome()))}});
  auto detail = attempt.details.begin();
  for (const Span& phase : phases) {
    events.AddSpan(track, "phase", NameOf(phase), phase);
    for (; detail != attempt.details.end() && detail->start < phase.end; ++detail)
      events.AddSpan(track, CategoryOf(*detail), NameOf(*detail), *detail);
  }
}

}  // namespace

std::string ToChromeTrace(std::span<const Lane> lanes) {
  EventList events;
  // Viewers want no thread's number twice, nor the same as a process's.
  int numbers = 0;
  Track track;
  const Lane* previous = nullptr;
  for (const Lane& lane : lanes) {
    if (previous == nullptr || previous->worker != lane.worker) {
      track.process = track.thread = ++numbers;
      events.AddName(track, "process_name",
                     absl::StrCat("worker ", lane.worker, " on ", lane.host));
    }
    previous = &lane;
    track.thread = ++numbers;
    events.AddName(track, "thread_name", absl::StrCat("slot ", lane.slot));
    for (const Attempt& attempt : lane.attempts) AddAttempt(track, attempt, events);
  }
  return events.Finish();
}

}  // namespace accrete::trace
