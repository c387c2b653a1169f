#include "server/placement/placement.h"

#include "tests/support/checks.h"

namespace accrete {
namespace {

using Claims = std::vector<Claim>;
using testing::ElementsAre;

TEST(Placement, ServesTheOldestJobWithTheFewestRunningTasks) {
  EXPECT_EQ(ChooseJob(Claims{{"a", 5, 2}, {"a", 0, 0}, {"a", 1, 1}, {"a", 1, 1}}), 2);
  EXPECT_EQ(ChooseJob(Claims{{"a", 0, 2}}), std::nullopt);
}

TEST(Placement, GivesNoUserMoreForHavingMoreJobs) {
  EXPECT_EQ(ChooseJob(Claims{{"a", 9, 1}, {"a", 9, 1}, {"a", 9, 0}, {"b", 9, 1}}), 3);
}

TEST(Placement, BreaksATieByPlaceInLine) {
  EXPECT_EQ(ChooseJob(Claims{{"a", 9, 0, 60, 60}, {"b", 9, 0, 1, 1}}), 1);
  EXPECT_EQ(ChooseJob(Claims{{"a", 9, 0, 60, 61}, {"a", 9, 0, 1, 61}}), 1);
}

TEST(Placement, BreaksATieForTheTableAtHandUnlessAJobHasNoSlot) {
  EXPECT_EQ(ChooseJob(Claims{{"a", 9, 2, 1, 1}, {"b", 9, 2, 60, 60, true}}), 1);
  EXPECT_EQ(ChooseJob(Claims{{"a", 9, 1, 1, 1}, {"b", 9, 2, 60, 60, true}}), 0);
  EXPECT_EQ(ChooseJob(Claims{{"a", 9, 0, 1, 1}, {"b", 9, 0, 60, 60, true}}), 0);
}

TEST(Placement, SplitsServersAmongThreeNetsAsAdaNetDoes) {
  const std::vector<std::string> expected = {"0/0/0/",   "0/1/0/",    "0/1/2/",     "01/2/3/",
                                             "01/23/4/", "01/23/45/", "012/34/56/", "012/345/67/"};
  std::map<std::string, int> idle;
  for (const std::string& groups : expected) {
    idle[std::to_string(idle.size())] = 0;
    std::map<std::string, int> nets_held = idle;
    std::string chosen;
    for (size_t nets = 3; nets > 0; --nets, chosen += "/") {
      for (const std::string& server : ChooseServers(nets_held, nets, SIZE_MAX)) {
        ++nets_held[server];
        chosen += server;
      }
    }
    EXPECT_EQ(chosen, groups);
  }
}

TEST(Placement, RecallsTasksUntilTheSharesAreEven) {
  EXPECT_THAT(ChooseRecalls({{"a", 9, 8}, {"b", 9, 0}}), ElementsAre(4, 0));
  EXPECT_THAT(ChooseRecalls({{"a", 9, 8}, {"b", 1, 0}}), ElementsAre(1, 0));
  EXPECT_THAT(ChooseRecalls({{"b", 9, 2}, {"a", 9, 7}, {"c", 9, 0}}), ElementsAre(0, 4, 0));
  EXPECT_THAT(ChooseRecalls({{"a", 9, 2}, {"b", 0, 2}, {"a", 9, 0}}), ElementsAre(1, 0, 0));
  EXPECT_THAT(ChooseRecalls({{"a", 9, 2, 99, 99}, {"b", 9, 1}}), ElementsAre(0, 0));
}

TEST(Placement, TakesTurnsOnOneSlot) {
  EXPECT_THAT(ChooseRecalls({{"a", 9, 1}, {"b", 9, 0}}), ElementsAre(0, 0));
  EXPECT_THAT(ChooseRecalls({{"a", 9, 1, 20, 20}, {"b", 9, 0}}), ElementsAre(1, 0));
  EXPECT_THAT(ChooseRecalls({{"a", 9, 1, 20, 20}, {"a", 9, 0, 0, 20}}), ElementsAre(1, 0));
  EXPECT_THAT(ChooseRecalls({{"a", 9, 1, 38, 38}, {"b", 9, 0, 40, 40}}), ElementsAre(0, 0));
}

TEST(Placement, GivesEachTaskToTheFirstFreeSlot) {
  EXPECT_EQ(Makespan(std::vector{1.0, 1.0, 1.0}, 2), 2);
  EXPECT_EQ(Makespan(std::vector{3.0, 1.0, 1.0, 2.0}, 2), 4);
  EXPECT_EQ(Makespan(std::vector{3.0, 1.0}, 8), 3);
  EXPECT_EQ(Makespan({}, 2), 0);
}

}  // namespace

}  // namespace accrete
