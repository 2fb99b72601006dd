// What Python environments return, followed through the workers into the replay.
#include "train/collector.h"

#include <gtest/gtest.h>

#include <array>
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

/// Acts on what it sees alone, and checks that it is told where episodes start.
class CountingPolicy final : public BatchPolicy {
 public:
  Arrays act(const Arrays& observation, const Array& first) override {
    const auto seen = observation.at(kObservation).values<float>();
    Array actions(DType::kInt64, {first.rows()});
    for (int64_t i = 0; i < first.rows(); ++i) {
      EXPECT_EQ(first.values<bool>()[i], seen[3 * i + 2] == 0);
      actions.values<int64_t>()[i] =
          static_cast<int64_t>(seen[3 * i] + seen[3 * i + 1] + seen[3 * i + 2]) % 3;
    }
    return {{kAction, actions}};
  }
};

using Slot = std::array<float, 7>;  // The observation, reward, first, terminal and action.
using Slots = std::vector<std::vector<Slot>>;
constexpr int64_t kCopies = 5;
constexpr int64_t kSlots = 30;

/// What batches.py says of its task. `loses_finals` is for a simulator that shows none.
Slots expected_slots(bool loses_finals = false, bool replaces = false) {
  Slots all(kCopies);
  for (int copy = 0; auto& slots : all) {
    for (int episode = 0; std::ssize(slots) < kSlots; ++episode) {
      const int length = 1 + (copy + episode) % 4;
      const bool terminates = episode % 2 == 0;
      const int last = loses_finals && !terminates ? length - 1 : length;
      const auto action_at = [&](int t) {
        return (copy + episode + t + (replaces ? (copy + t + 1) % 2 : 0)) % 3;
      };
      for (int t = 0; t <= last; ++t) {
        const std::array values = {copy,
                                   episode,
                                   loses_finals && t == length ? t - 1 : t,
                                   t == 0 ? 0 : action_at(t - 1) + t,
                                   t == 0 ? 1 : 0,
                                   t == length && terminates ? 1 : 0,
                                   t == last ? 0 : action_at(t)};
        std::ranges::copy(values, slots.emplace_back().begin());
      }
    }
    slots.resize(kSlots);
    ++copy;
  }
  return all;
}

Slots collected_slots(const std::string& maker, const EnvConfig& arguments,
                      const std::string& mode = "auto") {
  const Config config{.env = BATCHES ":" + maker, .env_config = arguments, .autoreset_mode = mode};
  const auto envs = open_envs(config, {.size = kCopies});
  Collector collector(config, *envs, Replay(envs->description().spaces, kCopies, 1000));
  CountingPolicy policy;
  for (int step = 0; step < 2 * kSlots; ++step) collector.step(policy);
  if (!arguments.contains("final")) {
    EXPECT_EQ(collector.env_steps(), collector.replay().steps());
  }

  Slots all;
  for (const Stream& stream : collector.replay().streams()) {
    Batch batch(stream.spaces(), kSlots, 1);
    stream.copy(0, kSlots, batch, 0);
    const auto seen = batch.observation.at(kObservation).values<float>();
    auto& slots = all.emplace_back();
    for (int64_t t = 0; t < kSlots; ++t) {
      slots.push_back({seen[3 * t], seen[3 * t + 1], seen[3 * t + 2],
                       batch.reward.values<float>()[t], batch.first.values<bool>()[t] ? 1.0F : 0.0F,
                       batch.terminal.values<bool>()[t] ? 1.0F : 0.0F,
                       static_cast<float>(batch.action.at(kAction).values<int64_t>()[t])});
    }
  }
  return all;
}

TEST(Collector, EveryResetModeGivesTheStreamsOfSingleEnvironments) {
  EXPECT_EQ(collected_slots("Single", {}), expected_slots());
  for (const char* mode : {"NextStep", "SameStep", "Disabled"}) {
    EXPECT_EQ(collected_slots("synchronous", {{"mode", mode}, {"copy", "false"}}), expected_slots())
        << mode;
  }
}

TEST(Collector, EveryKindOfArrayGivesTheStreamsOfSingleEnvironments) {
  for (const char* arrays : {"numpy", "torch", "dlpack"})
    EXPECT_EQ(collected_slots("LikeIsaac", {{"arrays", arrays}}, "same_step"), expected_slots());
  EXPECT_EQ(collected_slots("LikeIsaac", {{"final", "final_observation"}}, "same_step"),
            expected_slots());
}

TEST(Collector, StoresNoJumpWhenFinalObservationsAreLost) {
  EXPECT_EQ(collected_slots("LikeIsaac", {{"final", "null"}}, "same_step"),
            expected_slots(/*loses_finals=*/true));
}

TEST(Collector, StoresTheActionThatWasExecuted) {
  const Slots expected = expected_slots(/*loses_finals=*/false, /*replaces=*/true);
  EXPECT_EQ(collected_slots("Single", {{"replaces", "true"}}), expected);
  EXPECT_EQ(collected_slots("synchronous", {{"mode", "NextStep"}, {"replaces", "boxed"}}),
            expected);
  for (const char* mode : {"NextStep", "SameStep", "Disabled"})
    EXPECT_EQ(collected_slots("synchronous", {{"mode", mode}, {"replaces", "true"}}), expected);
}

}  // namespace
}  // namespace reverie
