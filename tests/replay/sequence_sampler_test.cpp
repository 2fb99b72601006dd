#include "replay/sequence_sampler.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstring>

#include "replay/testing.h"

namespace reverie {
namespace {

constexpr int64_t kSteps = 4;
constexpr int64_t kStream = 1000;
constexpr int64_t kEpisodeSlots = 7;
const Spaces kPlayedSpaces = Spaces::of(Field::discrete(1 << 20), Field::discrete(1 << 20));

int64_t number_in(std::span<const std::byte> state) {
  int64_t number = 0;
  std::memcpy(&number, state.data(), sizeof(number));
  return number;
}

/// Slot t of stream s observes 1000·s + t, and that is also its action and its first state.
class Played : public ::testing::Test {
 protected:
  void TearDown() override { remove_all(folder); }

  Array states_of(const Shape& numbers) const {
    Array states(DType::kUint8, {std::ssize(numbers), config.sizes().state_bytes()});
    for (int64_t i = 0; i < states.rows(); ++i)
      std::memcpy(states.row(i).data(), &numbers[i], sizeof(int64_t));
    return states;
  }

  void play_until(int64_t slots, SequenceSampler& into) {
    const auto code = [&](int64_t s) { return Array::integer(kStream * s + next); };
    for (; next < slots; ++next) {
      if (next % kEpisodeSlots > 0) into.note(states_of({next - 1, kStream + next - 1}));
      for (const int64_t s : {0, 1}) {
        if (next % kEpisodeSlots == 0) {
          start_episode(replay, s, {{kObservation, code(s)}});
        } else {
          append_step(replay, s, {{kAction, Array::integer(kStream * s + next - 1)}},
                      {.observation = {{kObservation, code(s)}}});
        }
      }
    }
  }

  static Shape starts_of(const Batch& batch) {
    const auto codes = batch.observation.at(kObservation).values<int64_t>();
    return {codes.begin(), codes.begin() + batch.rows};
  }

  Path folder = std::filesystem::temp_directory_path() / fmt::format("windows-{}", getpid());
  Config config{.recipe = 2025, .model_size = "nano", .batch_length = kSteps};
  Replay replay{kPlayedSpaces, 2, 10'000};
  SequenceSampler windows{replay, config, folder};
  int64_t next = 0;
  Rng rng;
};

TEST_F(Played, RowsCrossEpisodesAndComeWithTheSlotBeforeThem) {
  play_until(40, windows);
  const Batch batch = windows.sample(300, rng);
  for (int64_t row = 0; const int64_t start : starts_of(batch)) {
    for (int64_t t = 0; t < kSteps; ++t) {
      EXPECT_EQ(batch.observation.at(kObservation).values<int64_t>()[t * 300 + row], start + t);
      EXPECT_EQ(batch.first.values<bool>()[t * 300 + row],
                (start % kStream + t) % kEpisodeSlots == 0);
    }
    if (!batch.first.values<bool>()[row]) {
      EXPECT_EQ(batch.previous_action.at(kAction).values<int64_t>()[row], start - 1);
      EXPECT_EQ(number_in(batch.previous_state.row(row)), start - 1);
    }
    ++row;
  }
}

TEST_F(Played, NewWindowsComeFirstOnceEachAndThenAllAreEquallyLikely) {
  play_until(12, windows);
  EXPECT_EQ(starts_of(windows.sample(3, rng)), (Shape{1, 1001, 6}));
  play_until(15, windows);
  EXPECT_EQ(starts_of(windows.sample(3, rng)), (Shape{1006, 11, 1011}));
  std::map<int64_t, int64_t> counts;
  for (const int64_t start : starts_of(windows.sample(22'000, rng))) ++counts[start];
  EXPECT_EQ(counts.size(), 22);
  for (const auto& [start, count] : counts) EXPECT_NEAR(count, 1000, 130) << start;
}

TEST_F(Played, AnUpdateRewritesTheStatesOfItsSlots) {
  play_until(7, windows);
  ASSERT_EQ(starts_of(windows.sample(2, rng)), (Shape{1, 1001}));
  windows.refresh(states_of({-1, -1001, -2, -1002, -3, -1003, -4, -1004}));
  const Batch batch = windows.sample(50, rng);
  for (int64_t row = 0; const int64_t start : starts_of(batch))
    EXPECT_EQ(number_in(batch.previous_state.row(row++)),
              start % kStream == 1 ? start - 1 : 1 - start);
}

TEST_F(Played, EveryStoredSlotKeepsItsStateWhileTheOldestLeave) {
  replay = Replay(kPlayedSpaces, 2, 300);
  play_until(900, windows);  // Pages are given back, and taken again by either stream.
  const Batch batch = windows.sample(3000, rng);
  for (int64_t row = 0; const int64_t start : starts_of(batch)) {
    const bool is_first = batch.first.values<bool>()[row];
    ASSERT_EQ(is_first, start % kStream % kEpisodeSlots == 0) << start;
    ASSERT_TRUE(is_first || number_in(batch.previous_state.row(row)) == start - 1) << start;
    ++row;
  }
}

TEST_F(Played, OnlyTheCopiesThatCheckpointsNeedAreKept) {
  std::array<Arrays, 3> checkpoints;
  for (Arrays& checkpoint : checkpoints) {
    play_until(next + 10, windows);
    windows.serialize(Archive::saving(checkpoint));
  }
  windows.discard_before(Archive::restoring(checkpoints[1]));
  const auto restored = [&](Arrays& checkpoint) {
    SequenceSampler fresh(replay, config, folder);
    EXPECT_TRUE(fresh.serialize(Archive::restoring(checkpoint)));
    Rng same;
    return fresh.sample(40, same).previous_state;
  };
  EXPECT_FALSE(
      SequenceSampler(replay, config, folder).serialize(Archive::restoring(checkpoints[0])));
  EXPECT_NE(restored(checkpoints[1]), restored(checkpoints[2]));
  EXPECT_EQ(restored(checkpoints[2]), windows.sample(40, rng).previous_state);
}

}  // namespace
}  // namespace reverie
