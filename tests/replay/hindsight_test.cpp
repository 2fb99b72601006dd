#include "replay/hindsight.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "replay/testing.h"

namespace reverie {
namespace {

// Slot t of episode e achieves 100·e + t, and desires −1. A step pays minus the distance.
constexpr int64_t kApart = 100;
constexpr int64_t kLength = 6;
constexpr int64_t kRowSteps = 4;
constexpr int64_t kRows = 2000;

Array minus_distance(const Array& achieved, const Array& desired) {
  Array rewards(DType::kFloat32, {achieved.rows()});
  for (int64_t i = 0; i < achieved.rows(); ++i)
    rewards.values<float>()[i] =
        -std::abs(achieved.values<float>()[i] - desired.values<float>()[i]);
  return rewards;
}

Arrays at(int64_t place) {
  return {{kAchievedGoal, Array::floats({static_cast<double>(place)})},
          {kDesiredGoal, Array::floats({-1})}};
}

/// Episode 2 is paid a `bonus` that the goals do not explain.
Replay two_episodes(double bonus = 0) {
  Replay replay(
      {.observation = {{kAchievedGoal, Field::vector(1)}, {kDesiredGoal, Field::vector(1)}},
       .action = {{kAction, Field::discrete(2)}}},
      1, 1000);
  for (const int64_t episode : {1, 2}) {
    start_episode(replay, 0, at(episode * kApart));
    for (int64_t place = episode * kApart + 1; place <= episode * kApart + kLength; ++place) {
      const double reward = -static_cast<double>(place + 1) + (episode == 2 ? bonus : 0);
      append_step(replay, 0, {{kAction, Array::integer(0)}},
                  {.observation = at(place), .reward = reward});
    }
  }
  return replay;
}

std::span<const float> values_of(const Batch& batch, const char* key) {
  return batch.observation.at(key).values<float>();
}

TEST(Hindsight, APieceDesiresOneGoalThatItsEpisodeAchievesLater) {
  Rng rng(0);
  const Batch batch =
      sample_with_hindsight(two_episodes(), kRowSteps, kRows, 1, minus_distance, rng);
  const auto achieved = values_of(batch, kAchievedGoal);
  const auto desired = values_of(batch, kDesiredGoal);
  std::set<float> from_the_start;
  for (int64_t i = 0; i < kRowSteps * kRows; ++i) {
    const auto place = static_cast<int64_t>(achieved[i]);
    ASSERT_GE(desired[i], achieved[i]);
    ASSERT_LE(desired[i], place - place % kApart + kLength);
    ASSERT_TRUE(batch.first.values<bool>()[i] || desired[i] == desired[i - kRows]);
    ASSERT_EQ(batch.reward.values<float>()[i], place % kApart == 0 ? 0 : achieved[i] - desired[i]);
    if (i < kRows && place == kApart) from_the_start.insert(desired[i]);
  }
  EXPECT_EQ(from_the_start, (std::set<float>{103, 104, 105, 106}));
}

TEST(Hindsight, TheShareSaysHowManyPiecesChange) {
  Rng rng(0);
  const Batch batch =
      sample_with_hindsight(two_episodes(), kRowSteps, kRows, 0.3, minus_distance, rng);
  const auto kept = std::ranges::count(values_of(batch, kDesiredGoal).first(kRows), -1);
  EXPECT_NEAR(static_cast<double>(kept) / kRows, 0.7, 0.04);
}

TEST(Hindsight, RewardsThatTheGoalsDoNotExplainStayWithTheirGoals) {
  Rng rng(0);
  const Batch batch =
      sample_with_hindsight(two_episodes(5), kRowSteps, kRows, 1, minus_distance, rng);
  const auto achieved = values_of(batch, kAchievedGoal);
  const auto desired = values_of(batch, kDesiredGoal);
  for (int64_t i = 0; i < kRowSteps * kRows; ++i) {
    if (achieved[i] < 2 * kApart) {
      ASSERT_NE(desired[i], -1);
    } else if (achieved[i] > 2 * kApart) {
      ASSERT_EQ(desired[i], -1);
      ASSERT_EQ(batch.reward.values<float>()[i], 4 - achieved[i]);
    }
  }
}

TEST(Hindsight, NoRewardBecomesInfinite) {
  const auto pole_at_the_goal = [](const Array& achieved, const Array& desired) {
    Array rewards = minus_distance(achieved, desired);
    std::ranges::replace(rewards.values<float>(), 0.0F, INFINITY);
    return rewards;
  };
  Rng rng(0);
  const Batch batch =
      sample_with_hindsight(two_episodes(), kRowSteps, kRows, 1, pole_at_the_goal, rng);
  EXPECT_LE(std::ranges::max(batch.reward.values<float>()), 0);
  EXPECT_GT(std::ranges::max(values_of(batch, kDesiredGoal)), 0);
}

TEST(Hindsight, WithNoAnswerTheBatchKeepsItsGoals) {
  Rng rng(0);
  const auto silent = [](const Array&, const Array&) { return std::optional<Array>(); };
  const Batch batch = sample_with_hindsight(two_episodes(), kRowSteps, kRows, 1, silent, rng);
  EXPECT_EQ(std::ranges::count(values_of(batch, kDesiredGoal), -1), kRowSteps * kRows);
}

}  // namespace
}  // namespace reverie
