// What Python environments return, followed through the workers into the replay.
#include "train/collector.h"

#include <gtest/gtest.h>

#include <set>

namespace reverie {
namespace {

// probes.py's Counter observes (its own number, episode, step), and pays its action.
TEST(Collector, StoresEachEnvironmentsEpisodesWholeAndApart) {
  const Config config{.env = PROBES ":Counter"};
  const auto envs = open_envs(config, {.size = 5, .workers = 2});
  Collector collector(config, *envs, Replay(envs->description().spaces, 5, 1000));
  for (int step = 0; step < 12; ++step) collector.step_at_random();

  Rng rng(0);
  const Batch batch = collector.replay().sample(10, 500, rng);
  const auto seen = batch.observation.at(kObservation).values<float>();
  std::set<float> numbers;
  for (int64_t i = batch.rows; i < batch.steps * batch.rows; ++i) {
    const auto now = seen.subspan(3 * i, 3);
    const auto before = seen.subspan(3 * (i - batch.rows), 3);
    numbers.insert(now[0]);
    ASSERT_EQ(batch.first.values<bool>()[i], before[2] == 3);
    ASSERT_EQ(batch.terminal.values<bool>()[i], now[2] == 3 && static_cast<int>(now[1]) % 2 == 0);
    if (before[2] == 3) {
      ASSERT_EQ(now[2], 0);
    } else {
      ASSERT_EQ(std::vector(now.begin(), now.end()),
                (std::vector{before[0], before[1], before[2] + 1}));
      ASSERT_EQ(batch.reward.values<float>()[i],
                batch.action.at(kAction).values<int64_t>()[i - batch.rows]);
    }
  }
  EXPECT_EQ(numbers.size(), 5);
}

}  // namespace
}  // namespace reverie
