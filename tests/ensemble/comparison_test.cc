#include "ensemble/metrics/comparison.h"

#include <cmath>

#include "base/random.h"
#include "table/metric.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

// Two regressions whose errors are as large but for `handicap`. Each errs alike within a group.
Difference CompareErrors(uint64_t seed, double handicap, bool by_group) {
  constexpr size_t kGroups = 25;
  constexpr size_t kRows = 8 * kGroups;
  static const v1::Head head = DatasetOf("x,y\n1,1\n2,2.5\n3,7\n", "metric: mae").head;
  Random random(seed);
  Targets targets{std::vector<double>(kRows), std::vector<double>(kRows, 1)};
  Answers own{{kRows, 1}};
  Answers other{{kRows, 1}};
  for (size_t row = 0; row < kRows; ++row) {
    const bool begins = row % (kRows / kGroups) == 0;
    own.predictions[row][0] = begins ? handicap + random.Uniform() : own.predictions[row - 1][0];
    other.predictions[row][0] = begins ? random.Uniform() : other.predictions[row - 1][0];
    targets.units.push_back(by_group ? row / (kRows / kGroups) : row);
  }
  return Compare(head, own, other, targets, {head.metric()}).front();
}

TEST(Comparison, CoversTheTruthOnlyIfItResamplesWholeGroups) {
  int alarms_by_group = 0;
  int alarms_by_row = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    alarms_by_group += CompareErrors(seed, 0, true).verdict != Difference::kUnclear ? 1 : 0;
    alarms_by_row += CompareErrors(seed, 0, false).verdict != Difference::kUnclear ? 1 : 0;
  }
  EXPECT_THAT(alarms_by_group, testing::AllOf(testing::Ge(3), testing::Le(19)));
  EXPECT_GT(alarms_by_row, 60);
}

TEST(Comparison, KnowsWhichWayIsWorse) {
  const Difference difference = CompareErrors(1, 0.5, true);
  EXPECT_EQ(difference.verdict, Difference::kWorse);
  EXPECT_NEAR(difference.own - difference.other, 0.5, 0.25);
  EXPECT_NEAR(difference.high - difference.low, 2 * 2.064 * std::sqrt(1.0 / 6 / 25), 0.08);
}

TEST(Comparison, MatchesClassesByName) {
  const std::string csv = "x,y\n1,no\n2,yes\n";
  Answers answers{{1, 2}, {1}};
  answers.predictions[0][1] = 1;
  const Answers translated =
      Must(Translate(answers, DatasetOf(csv, "positive: no").head, DatasetOf(csv).head));
  EXPECT_EQ(translated.predictions[0][0], 1);
  EXPECT_EQ(translated.decisions[0], 0);
  EXPECT_TRUE(Refused(Translate(answers, DatasetOf("x,y\n1,a\n2,b\n").head, DatasetOf(csv).head),
                      "differs in kind"));
  EXPECT_TRUE(Refused(
      Translate(answers, DatasetOf("x,z\n1,no\n2,yes\n", "label: z").head, DatasetOf(csv).head),
      "same label"));
}

}  // namespace

}  // namespace accrete
