#include "client/trace/timeline.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"

namespace accrete::trace {
namespace {

using testing::ElementsAre;

Lane LaneOf(const std::vector<std::string>& stretches) {
  Timeline timeline;
  for (const std::string& text : stretches) {
    v1::Activity activity;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &activity));
    timeline.Add(activity);
  }
  return timeline.Lanes().at(0);
}

// Like "TRAINING 1-3", in seconds.
std::vector<std::string> Describe(const Lane& lane, std::vector<Span> Attempt::*spans) {
  std::vector<std::string> described;
  for (const Attempt& attempt : lane.attempts) {
    for (const Span& span : attempt.*spans) {
      described.push_back(absl::StrCat(v1::Activity::Span::Kind_Name(span.kind), " ",
                                       span.start / 1'000'000'000, "-", span.end / 1'000'000'000));
    }
  }
  return described;
}

TEST(Timeline, JoinsStretchesThatComeLateOrTwice) {
  const std::string first =
      "given_at: 500 phases [{kind: WAITING start: -9 end: 0}, {kind: TRAINING end: 2}]";
  const std::string last = R"(given_at: 500 outcome: DONE details {kind: SET_UP start: 1 end: 3}
      phases [{kind: TRAINING start: 2 end: 4}, {kind: TRANSFER start: 4 end: 5}])";
  const Lane lane = LaneOf({last, last, first});
  EXPECT_THAT(Describe(lane, &Attempt::phases), ElementsAre("TRAINING 0-4", "TRANSFER 4-5"));
  EXPECT_THAT(Describe(lane, &Attempt::details), ElementsAre("SET_UP 1-3"));
  EXPECT_EQ(lane.attempts.at(0).heading.outcome(), v1::Activity::DONE);
}

TEST(Timeline, KeepsASlotsTasksApartWhenClocksDisagree) {
  const Lane lane = LaneOf({
      "given_at: 500 phases {kind: TRAINING end: 4}",
      "given_at: 503 phases [{kind: WAITING start: -1 end: 0}, {kind: MIXING end: 2}]",
      "given_at: 508 phases [{kind: WAITING start: -3 end: 0}, {kind: REVIEWING end: 1}]",
  });
  EXPECT_THAT(Describe(lane, &Attempt::phases),
              ElementsAre("TRAINING 0-4", "MIXING 4-6", "WAITING 6-8", "REVIEWING 8-9"));
}

TEST(Timeline, LeavesOutNonsenseAndDetailsWhosePhaseWasLost) {
  const Lane lane = LaneOf({
      "given_at: nan phases {kind: MIXING end: 1}",
      "given_at: 1e300 phases {kind: MIXING end: 1}",
      R"(given_at: 500 details [{kind: SET_UP start: 1 end: 3}, {kind: STEP start: 3 end: 4}]
         phases [{kind: TRAINING start: 2 end: 4}, {kind: TRANSFER start: 4 end: inf}])",
  });
  EXPECT_THAT(Describe(lane, &Attempt::phases), ElementsAre("TRAINING 2-4"));
  EXPECT_THAT(Describe(lane, &Attempt::details), ElementsAre("STEP 3-4"));
}

}  // namespace
}  // namespace accrete::trace
