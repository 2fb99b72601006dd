#include "replay/replay.h"

#include <gtest/gtest.h>

#include <map>
#include <set>

#include "replay/testing.h"

namespace reverie {
namespace {

// Slot t of episode e observes 1000·e + t. Its action is that number, and so is its reward.
constexpr int64_t kEpisode = 1000;
const Spaces kSpaces = Spaces::of(Field::discrete(1 << 20), Field::discrete(1 << 20));

Arrays observation(int64_t code) { return {{kObservation, Array::integer(code)}}; }

void add_step(Replay& replay, int64_t stream, int64_t code, bool terminated = false) {
  append_step(replay, stream, {{kAction, Array::integer(code - 1)}},
              {.observation = observation(code),
               .reward = static_cast<double>(code),
               .terminated = terminated});
}

/// Odd episodes terminate, and even ones are cut off.
void add_episode(Replay& replay, int64_t stream, int64_t episode, int64_t length) {
  start_episode(replay, stream, observation(episode * kEpisode));
  for (int64_t t = 1; t <= length; ++t) {
    add_step(replay, stream, episode * kEpisode + t, t == length && episode % 2 == 1);
  }
}

std::span<const int64_t> codes(const Batch& batch) {
  return batch.observation.at(kObservation).values<int64_t>();
}

std::set<int64_t> stored(const Replay& replay) {
  const Arrays all = replay.calibration_batch(1 << 20).observation;
  const auto values = all.at(kObservation).values<int64_t>();
  return {values.begin(), values.end()};
}

TEST(Replay, RowsAreWholeAlignedPiecesOfEpisodes) {
  const std::map<int64_t, int64_t> lengths = {{1, 1}, {2, 5}, {3, 300}, {4, 2}, {5, 9}};
  Replay replay(kSpaces, 2, 10'000);
  for (const auto& [episode, length] : lengths) add_episode(replay, episode / 4, episode, length);
  start_episode(replay, 0, observation(6 * kEpisode));  // No step yet, so it is never drawn.

  Rng rng(0);
  const Batch batch = replay.sample(20, 3000, rng);
  const auto is_last = [&](int64_t code) { return code % kEpisode == lengths.at(code / kEpisode); };
  for (int64_t i = 0; i < batch.steps * batch.rows; ++i) {
    const int64_t code = codes(batch)[i];
    const bool opens_row = i < batch.rows;
    ASSERT_EQ(batch.reward.values<float>()[i], code % kEpisode == 0 ? 0 : code);
    ASSERT_EQ(batch.terminal.values<bool>()[i], is_last(code) && code / kEpisode % 2 == 1);
    ASSERT_EQ(batch.first.values<bool>()[i], opens_row || code % kEpisode == 0);
    ASSERT_TRUE(is_last(code) || batch.action.at(kAction).values<int64_t>()[i] == code);
    if (opens_row) {
      ASSERT_FALSE(is_last(code));
    } else {
      const int64_t before = codes(batch)[i - batch.rows];
      ASSERT_TRUE(is_last(before) ? code % kEpisode == 0 : code == before + 1);
    }
  }
}

TEST(Replay, DrawsEveryStepEquallyOften) {
  Replay replay(kSpaces, 2, 100);
  add_episode(replay, 0, 1, 1);
  add_episode(replay, 0, 2, 2);
  add_episode(replay, 1, 3, 7);
  Rng rng(0);
  const Batch batch = replay.sample(1, 50'000, rng);
  std::map<int64_t, int> counts;
  for (const int64_t code : codes(batch)) ++counts[code];
  EXPECT_EQ(counts.size(), 10);
  for (const auto& [code, count] : counts) EXPECT_NEAR(count, 5000, 300) << code;  // 4.5 σ.
}

TEST(Replay, EvictsWholeEpisodesOldestFirst) {
  Replay replay(kSpaces, 2, 450);
  for (int64_t episode = 0; episode < 20; episode += 2) {
    for (const int64_t i : {0, 1}) start_episode(replay, i, observation((episode + i) * kEpisode));
    for (int64_t t = 1; t <= 100; ++t) {
      for (const int64_t i : {0, 1}) add_step(replay, i, (episode + i) * kEpisode + t);
      ASSERT_LE(replay.steps(), 450);
    }
  }
  EXPECT_EQ(replay.episodes(), 4);
  EXPECT_EQ(stored(replay).size(), 4 * 101);
  EXPECT_EQ(*stored(replay).begin(), 16 * kEpisode);
}

TEST(Replay, KeepsTheNewestStepsOfAnEndlessEpisode) {
  Replay replay(kSpaces, 1, 3);
  add_episode(replay, 0, 0, 900);
  EXPECT_EQ(replay.steps(), 3);
  EXPECT_EQ(stored(replay), (std::set<int64_t>{897, 898, 899, 900}));
}

}  // namespace
}  // namespace reverie
