#include "base/combiner.h"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

#include "base/clock.h"

namespace accrete {
namespace {

TEST(CombinerTest, DoesEachCallersWorkOnceAndEndsItsFrameBeforeReturning) {
  constexpr int kThreads = 8;
  constexpr int kCalls = 50;
  int frames = 0;
  int works = 0;
  std::vector<bool*> to_settle;
  Combiner combiner([&](const Combiner::Work& batch) {
    batch();
    Sleep(0.001, {});
    for (bool* is_settled : std::exchange(to_settle, {})) *is_settled = true;
    ++frames;
  });
  const auto call = [&] {
    for (int made = 0; made < kCalls; ++made) {
      bool is_settled = false;
      combiner.Run([&] {
        to_settle.push_back(&is_settled);
        ++works;
      });
      EXPECT_TRUE(is_settled);
    }
  };
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) thread = std::jthread(call);
  threads.clear();
  EXPECT_EQ(works, kThreads * kCalls);
  EXPECT_LT(frames, works);
}

}  // namespace
}  // namespace accrete
